//! Where the tool finds the relay.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use applyrace_programs::{Confinement, GateNetwork};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};

pub(crate) trait SocketStream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> SocketStream for T {}

pub(crate) enum Socket {
    Unix(UnixListener, PathBuf),
    /// For a tool whose sandbox allows it no Unix socket.
    Tcp(TcpListener, Arc<GateNetwork>),
}

impl Socket {
    /// One that a tool in `confinement` can reach. A Unix socket is put at `path`.
    pub(crate) fn open(path: &Path, confinement: &Confinement) -> io::Result<Self> {
        match confinement.network() {
            Some(network) if confinement.protection().closes_unix_sockets() => {
                Ok(Self::Tcp(TcpListener::from_std(network.listen(0)?)?, network.clone()))
            }
            _ => Ok(Self::Unix(UnixListener::bind(path)?, path.to_owned())),
        }
    }

    /// The socket's address, as `TF_REATTACH_PROVIDERS` has it.
    pub(crate) fn address(&self) -> io::Result<Value> {
        Ok(match self {
            Self::Unix(_, path) => json!({"Network": "unix", "String": path.to_string_lossy()}),
            Self::Tcp(listener, _) => json!({"Network": "tcp", "String": listener.local_addr()?.to_string()}),
        })
    }

    pub(crate) async fn accept(&self) -> io::Result<Box<dyn SocketStream>> {
        match self {
            Self::Unix(listener, _) => Ok(Box::new(listener.accept().await?.0)),
            Self::Tcp(listener, network) => loop {
                // The protocol has no login, and a provider would read the working copy for whoever asks.
                let (stream, peer) = listener.accept().await?;
                if network.is_own(peer, listener.local_addr()?) {
                    stream.set_nodelay(true)?;
                    return Ok(Box::new(stream));
                }
            },
        }
    }
}
