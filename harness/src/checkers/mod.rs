//! The checkers that hold an apply to its plan, one concern a file.

pub(crate) mod declared_fields;
pub(crate) mod emulation;
pub(crate) mod end_state;
pub(crate) mod next_plan;
pub(crate) mod one_cluster;
pub(crate) mod outages;
pub(crate) mod time_outs;
