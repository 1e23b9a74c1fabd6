//! What the providers behind one relay are doing, for whoever has to know when the tool is at rest.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};

use crate::lock;

/// All the connections of one relay share it.
#[derive(Default)]
pub struct CallActivity {
    calls: AtomicUsize,
    moves: AtomicU64,
    restarts: AtomicU64,
    panics: Mutex<Vec<String>>,
}

/// Counts a call for as long as it lasts.
pub struct Busy<'a>(&'a CallActivity);

impl CallActivity {
    /// Takes note that a call has come or gone.
    pub fn moved(&self) {
        self.moves.fetch_add(1, SeqCst);
    }

    /// Equal twice over if no call came or went in between.
    pub fn mark(&self) -> u64 {
        self.moves.load(SeqCst)
    }

    /// To hold while a provider works on a call that sends no request.
    pub fn busy(&self) -> Busy<'_> {
        self.calls.fetch_add(1, SeqCst);
        self.moved();
        Busy(self)
    }

    /// Whether any such call is open.
    pub fn is_busy(&self) -> bool {
        self.calls.load(SeqCst) > 0
    }

    /// From now on, whatever the connections so far still have to say is refused.
    pub fn restart(&self) {
        self.restarts.fetch_add(1, SeqCst);
    }

    pub(crate) fn restarts(&self) -> u64 {
        self.restarts.load(SeqCst)
    }

    pub(crate) fn note_panic(&self, words: String) {
        lock(&self.panics).push(words);
    }

    /// What the first provider to panic said.
    pub fn panic(&self) -> Option<String> {
        lock(&self.panics).first().cloned()
    }

    /// Before each command.
    pub fn forget_panics(&self) {
        lock(&self.panics).clear();
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, SeqCst);
        self.0.moved();
    }
}
