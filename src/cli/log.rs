//! The log of trials and steps, on standard error.

use std::io::Write;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;

use super::output::note;

/// `-v` shows everything. Without it, `RUST_LOG` says what is shown.
pub(super) fn start(is_verbose: bool) {
    let chosen = match std::env::var("RUST_LOG").unwrap_or_default().as_str() {
        _ if is_verbose => Targets::new().with_default(LevelFilter::DEBUG),
        "" => return,
        // The variable may be meant for another program, so it stops no run.
        text => match text.parse() {
            Ok(targets) => targets,
            Err(cause) => {
                let help = "set it to `info` for trials, or to `debug` for their steps too";
                return note(&format!("RUST_LOG is ignored: {cause}; {help}"));
            }
        },
    };
    // The logs of the HTTP and Docker clients can hold bodies and tokens, so nothing turns them on.
    let is_shown =
        filter_fn(move |it| it.target().starts_with("applyrace") && chosen.would_enable(it.target(), it.level()));
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Lines).with_filter(is_shown);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines)).ok();
}

/// Writes each event around the progress bars.
struct Lines;

impl Write for Lines {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        note(String::from_utf8_lossy(event).trim_end());
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
