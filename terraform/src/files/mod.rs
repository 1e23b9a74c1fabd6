//! Paths, the names of the files that the tools read, and which files a change may read. Nothing here parses a file.

pub(crate) mod boundary;
pub(crate) mod encryption;
pub(crate) mod names;
pub(crate) mod paths;

pub use self::boundary::Boundary;
pub use self::names::{is_infrastructure, is_named_variables_file};
pub use self::paths::path_from;
