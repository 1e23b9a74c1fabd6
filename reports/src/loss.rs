//! The data that a change loses in every order, and the sentences that tell of it.

use applyrace_model::FindingId;
use serde::{Deserialize, Serialize};

/// One object that a change deletes, although the configuration goes on asking for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    /// What `--accept` takes. The objects of one resource share it.
    pub id: FindingId,
    /// The resource that holds the object.
    pub address: String,
    /// Such as `RDS instance orders`.
    pub object: String,
    /// What is done to the resource, such as `is replaced because of storage_encrypted`.
    pub cause: String,
    /// What goes with the object.
    pub lost: Lost,
    /// Whether the user has let it through.
    pub accepted: bool,
}

/// What goes with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lost {
    /// What was stored in it.
    Data,
    /// A key, an address or an id that cannot be made again.
    Identity,
    /// It cannot be told whether anything does.
    Unknown,
}

impl Loss {
    /// Whether it is certain and has not been accepted, so that the change must not pass.
    pub fn blocks(&self) -> bool {
        !self.accepted && self.lost != Lost::Unknown
    }

    /// Whether only a race has seen it, and no plan. The object's name then stands where a resource's address would.
    pub(crate) fn is_of_one_order(&self) -> bool {
        self.object == "it"
    }

    /// `aws_db_instance.orders is replaced, so RDS instance orders loses its data`
    pub fn sentence(&self) -> String {
        let Self { address, object, cause, .. } = self;
        match self.lost {
            Lost::Data => format!("{address} {cause}, so {object} loses its data"),
            Lost::Identity => format!("{address} {cause}, so the old {object} is gone for good"),
            Lost::Unknown => format!("{address} {cause}, which may lose data"),
        }
    }
}

/// A heading and a line for each loss, first for those that are not accepted. An uncertain one is a row's reason.
pub(crate) fn lines(losses: &[Loss]) -> Vec<String> {
    const MAX_LINES: usize = 40;
    let mut lines = Vec::new();
    let blocking: Vec<&Loss> = losses.iter().filter(|loss| loss.blocks()).collect();
    let accepted: Vec<&Loss> = losses.iter().filter(|loss| loss.accepted).collect();
    for (heading, group) in [("Lost in every order that gets that far:", &blocking), ("Lost, and accepted:", &accepted)]
    {
        lines.extend(group.first().map(|_| heading.to_owned()));
        lines.extend(group.iter().take(MAX_LINES).map(|loss| format!("  {} (id {})", loss.sentence(), loss.id)));
        if group.len() > MAX_LINES {
            lines.push(format!("  and {} more, which are in report.json", group.len() - MAX_LINES));
        }
    }
    if let Some(first) = blocking.first() {
        lines.push(format!("If a loss is meant, let it through by its id: --accept {}", first.id));
    }
    lines
}
