//! The actors that are real programs.

mod preparation;
pub(crate) mod terraform;

pub(crate) use self::preparation::{Preparation, PreparationStep};
