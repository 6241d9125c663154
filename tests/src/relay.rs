//! A TCP relay in front of PostgreSQL, which fakes outages.

use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use url::Url;

pub struct Relay {
    /// The database's URL, by way of the relay.
    pub url: String,
    fault: Arc<watch::Sender<Fault>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    Down,
    CutAfter(&'static str),
}

impl Relay {
    pub async fn start(database_url: &str) -> Self {
        let (mut url, listener) = (Url::parse(database_url).unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let port = url.port().unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let relay = Self { url: url.into(), fault: Arc::new(watch::Sender::new(Fault::None)) };
        let fault = relay.fault.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(pass(client, port, fault.clone()));
            }
        });
        relay
    }

    /// Drops every connection, now and until `up`.
    pub fn down(&self) {
        self.fault.send_replace(Fault::Down);
    }

    pub fn up(&self) {
        self.fault.send_replace(Fault::None);
    }

    /// The next message with this text reaches the database, but its answer never comes back.
    pub fn cut_after(&self, marker: &'static str) {
        self.fault.send_replace(Fault::CutAfter(marker));
    }
}

async fn pass(mut client: TcpStream, port: u16, fault: Arc<watch::Sender<Fault>>) -> std::io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut asked, mut answered, mut faults, mut cut) = (vec![0; 1 << 16], vec![0; 1 << 16], fault.subscribe(), false);
    loop {
        tokio::select! {
            biased;
            () = async { drop(faults.wait_for(|fault| *fault == Fault::Down).await) } => return Ok(()),
            read = client.read(&mut asked) => {
                let message = &asked[..read?];
                if message.is_empty() {
                    return Ok(());
                }
                cut |= fault.send_if_modified(|fault| {
                    let hit = matches!(fault, Fault::CutAfter(marker) if memchr::memmem::find(message, marker.as_bytes()).is_some());
                    if hit {
                        *fault = Fault::None;
                    }
                    hit
                });
                server.write_all(message).await?;
            }
            read = server.read(&mut answered) => match read? {
                length if length == 0 || cut => return Ok(()),
                length => client.write_all(&answered[..length]).await?,
            },
        }
    }
}
