//! What must hold of a cluster's objects, one concern a file.

pub mod blind_spots;
pub mod data_loss;
pub mod finalizers;
pub mod kept_objects;
mod missing;
pub mod outages;
pub mod release_objects;
pub mod rollouts;
