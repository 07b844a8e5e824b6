//! A line to sshd that can be cut.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

/// What happens to the connections that are open.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    Closed,
    /// The client's side is closed, and the server never learns of it.
    Silent,
}

pub struct Relay {
    pub config: PathBuf,
    cuts: watch::Sender<Cut>,
}

impl Relay {
    /// The first reply that comes while `is_due` is lost, and its connection goes silent.
    pub async fn start(folder: &Path, is_due: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        let port = super::ssh_port();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (config, own) = (folder.join("ssh config"), listener.local_addr().unwrap().port());
        let rest = std::fs::read_to_string(super::ssh_config()).unwrap();
        std::fs::write(&config, format!("Port {own}\n{rest}")).unwrap();
        let (cuts, has_lost) = (watch::Sender::new(Cut::Closed), AtomicBool::new(false));
        let (orders, loses) = (cuts.clone(), Arc::new(move || is_due() && !has_lost.swap(true, Ordering::SeqCst)));
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let server = TcpStream::connect(format!("127.0.0.1:{port}")).await.unwrap();
                tokio::spawn(carry(client, server, orders.subscribe(), loses.clone()));
            }
        });
        Self { config, cuts }
    }

    pub fn cut(&self, how: Cut) {
        self.cuts.send_replace(how);
    }
}

async fn carry(
    mut client: TcpStream,
    mut server: TcpStream,
    mut cuts: watch::Receiver<Cut>,
    loses: Arc<impl Fn() -> bool>,
) {
    let (mut up, mut down) = ([0; 16_384], [0; 16_384]);
    let how = loop {
        tokio::select! {
            _ = cuts.changed() => break *cuts.borrow(),
            read = client.read(&mut up) => match read {
                Ok(length @ 1..) if server.write_all(&up[..length]).await.is_ok() => {}
                _ => break Cut::Closed,
            },
            read = server.read(&mut down) => match read {
                Ok(1..) if loses() => break Cut::Silent,
                Ok(length @ 1..) if client.write_all(&down[..length]).await.is_ok() => {}
                _ => break Cut::Closed,
            },
        }
    };
    drop(client);
    if how == Cut::Silent {
        let _ = tokio::io::copy(&mut server, &mut tokio::io::sink()).await;
    }
}
