//! Where configurations, modules, providers and charts come from, and how their files are copied.

mod chart;
pub(crate) mod credentials;
mod folder;
pub(crate) mod git;
pub(crate) mod mirror;
pub(crate) mod origin;
pub(crate) mod packages;
pub(crate) mod provider;
pub(crate) mod versions;

pub use self::chart::GivenChart;
pub use self::folder::Folder;
pub use self::packages::Package;
