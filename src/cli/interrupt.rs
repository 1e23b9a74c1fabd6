//! Turns Ctrl-C into an orderly stop, in which everything that was started is dropped.

use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;

use super::exit::CliFailure;

pub(super) fn runtime() -> Result<Runtime, CliFailure> {
    Builder::new_current_thread().enable_all().build().map_err(cannot_start)
}

fn cannot_start(cause: std::io::Error) -> CliFailure {
    CliFailure::harness(format!("cannot start: {cause}"), "check the limits on open files and threads")
}

/// Holds the first reason to stop.
#[derive(Clone)]
pub(super) struct Interrupt(watch::Sender<Option<CliFailure>>);

impl Interrupt {
    pub(super) fn on_signals() -> Result<Self, CliFailure> {
        let (interrupt, runtime) = (Self(watch::Sender::new(None)), runtime()?);
        let signal = runtime.block_on(async { signals() }).map_err(cannot_start)?;
        let raised = interrupt.clone();
        std::thread::Builder::new()
            .spawn(move || {
                runtime.block_on(signal);
                raised.raise(CliFailure::harness(
                    "interrupted",
                    "the results so far are kept; run again with the same --seed for the rest",
                ));
            })
            .map_err(cannot_start)?;
        Ok(interrupt)
    }

    pub(super) fn raise(&self, reason: CliFailure) {
        self.0.send_modify(|first| *first = first.take().or(Some(reason)));
    }

    pub(super) fn reason(&self) -> Option<CliFailure> {
        self.0.borrow().clone()
    }

    pub(super) async fn raised(&self) {
        // The sender is this very value, so the wait cannot fail.
        self.0.subscribe().wait_for(Option::is_some).await.ok();
    }

    /// The result of `work`, unless there is a reason to stop first.
    pub(super) async fn or<T>(&self, work: impl Future<Output = Result<T, CliFailure>>) -> Result<T, CliFailure> {
        tokio::select! {
            result = work => result,
            () = self.raised() => Err(self.reason().unwrap_or_else(|| CliFailure::harness("interrupted", "run it again"))),
        }
    }
}

fn signals() -> std::io::Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate, mut hang_up) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}
