//! Tells whether anything is moving between the listener and its programs. A program that waits for a
//! TLS handshake or for discovery looks just as idle as one that has sent all it can.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// Counts what moves on a listener's connections.
#[derive(Default)]
pub struct Traffic {
    moves: AtomicU64,
    busy: Arc<()>,
}

impl Traffic {
    /// To hold while the listener works on an answer.
    pub fn busy(&self) -> Arc<()> {
        self.busy.clone()
    }

    /// Equal twice over if nothing happened in between. `None` while the listener is busy.
    pub fn mark(&self) -> Option<u64> {
        (Arc::strong_count(&self.busy) == 1).then(|| self.moves.load(SeqCst))
    }
}

/// A connection whose reads and writes are counted.
pub struct Counted {
    stream: TcpStream,
    traffic: Arc<Traffic>,
}

impl Counted {
    /// Counts the stream's reads and writes in `traffic`.
    pub fn new(stream: TcpStream, traffic: Arc<Traffic>) -> Self {
        traffic.moves.fetch_add(1, SeqCst);
        Self { stream, traffic }
    }

    fn count<T>(&self, poll: Poll<T>) -> Poll<T> {
        self.traffic.moves.fetch_add(u64::from(poll.is_ready()), SeqCst);
        poll
    }
}

impl AsyncRead for Counted {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        self.count(poll)
    }
}

impl AsyncWrite for Counted {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.count(poll)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
