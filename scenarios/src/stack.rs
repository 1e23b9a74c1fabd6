//! Room for the recursive parsers.

/// Runs `parse` on a stack that holds the deepest input within the limits. A caller's own may not:
/// a test thread has 2 MiB, and in a debug build the parsers take 50 KiB for each level.
pub(crate) fn with_room<T: Send>(parse: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| match std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, &parse) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => parse(),
    })
}
