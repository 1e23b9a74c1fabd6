//! The two parts that an actor can play.

/// Whether an actor's errors are a result of the strategy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its last apply must succeed.
    Actor,
    /// It plays an outside service, so an error of it means that the scenario is wrong.
    StandIn,
}
