fn main() {
    // The macro that embeds these folders cannot tell cargo that a file was added.
    println!("cargo:rerun-if-changed=sqlite");
    println!("cargo:rerun-if-changed=postgres");
}
