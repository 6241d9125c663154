//! Runs the `beeuni` binary, and other people's programs.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::{Storage, eventually};

/// `TEST_BINARY`, or else the binary of the profile that this program was built in.
pub fn binary() -> PathBuf {
    if let Some(path) = std::env::var_os("TEST_BINARY") {
        return path.into();
    }
    let own = std::env::current_exe().unwrap();
    own.ancestors()
        .map(|folder| folder.join("beeuni"))
        .find(|path| path.is_file())
        .expect("run `cargo build` first, as scripts/test does")
}

pub fn node_folder() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("node");
    assert!(folder.join("node_modules").is_dir(), "scripts/test installs the npm packages");
    folder
}

impl Storage {
    /// `beeuni` on this storage, with nothing from the developer's own environment.
    pub fn command(&self, words: &[&str]) -> Command {
        // With SIGXFSZ ignored, a limit on file sizes fails writes as a full disk does.
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#])
            .arg(binary())
            .args(words)
            .current_dir(self.folder())
            .env_clear();
        command
            .env("BEEUNI_MASTER_KEY", &self.key)
            .env("BEEUNI_DATA_DIR", self.folder())
            .env("XDG_CONFIG_HOME", self.folder().join("config"));
        command.envs(self.database_url.iter().map(|url| ("BEEUNI_DATABASE_URL", url))).kill_on_drop(true);
        command
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub async fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        // A command that fails early has closed its input.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_ref()).await;
        let output = child.wait_with_output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

/// A program that keeps running until it is stopped or dropped.
pub struct Server {
    child: Child,
    output: PathBuf,
    /// The first loopback origin that it printed.
    pub origin: String,
}

impl Server {
    pub async fn start(command: &mut Command, folder: &Path) -> Self {
        let output = folder.join(format!("{}.log", uuid::Uuid::now_v7()));
        let file = File::create(&output).unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut server = Self { child, output, origin: String::new() };
        let port: String = server.await_line("127.0.0.1:").await.chars().take_while(char::is_ascii_digit).collect();
        server.origin = format!("http://127.0.0.1:{port}");
        server
    }

    pub fn output(&self) -> String {
        std::fs::read_to_string(&self.output).unwrap()
    }

    /// Waits for a line that has the marker, and returns what follows it there.
    pub async fn await_line(&mut self, marker: &str) -> String {
        eventually(async || {
            let (exited, output) = (self.child.try_wait().unwrap(), self.output());
            let rest = output.split_once(marker).and_then(|(_, rest)| Some(rest.split_once('\n')?.0.trim().to_owned()));
            assert!(rest.is_some() || exited.is_none(), "it exited with {exited:?}: {output}");
            rest
        })
        .await
    }

    pub fn pid(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub async fn stop(&mut self) {
        Command::new("/bin/sh").args(["-c", &format!("kill {}", self.pid())]).status().await.unwrap();
        assert!(self.child.wait().await.unwrap().success(), "{}", self.output());
    }

    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }
}
