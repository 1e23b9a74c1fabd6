//! What stands between a configuration and the emulated AWS account.

mod access;
mod front;
mod proxy;

pub(crate) use self::access::EksAccess;
pub(crate) use self::front::{Front, Services};
