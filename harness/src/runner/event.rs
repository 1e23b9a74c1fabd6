//! The lines of `apply -json` that say what an apply is working on.

use applyrace_model::json::text;
use serde_json::Value;

use super::OperationId;

pub(super) struct ApplyEvent {
    pub(super) id: OperationId,
    pub(super) kind: EventKind,
}

pub(super) enum EventKind {
    Started {
        resource_type: String,
        action: String,
    },
    Completed,
    Failed,
    ProvisionerStarted,
    /// With its command line, as the tool prints it.
    ProvisionerRuns(String),
    ProvisionerEnded,
}

impl ApplyEvent {
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        let event: Value = serde_json::from_slice(line).ok()?;
        let (hook, resource) = (&event["hook"], &event["hook"]["resource"]);
        let action = text(&hook["action"]);
        let kind = match text(&event["type"]) {
            "apply_start" => EventKind::Started {
                resource_type: text(&resource["resource_type"]).to_owned(),
                action: action.to_owned(),
            },
            "apply_complete" => EventKind::Completed,
            "apply_errored" => EventKind::Failed,
            "provision_start" => EventKind::ProvisionerStarted,
            "provision_progress" => {
                EventKind::ProvisionerRuns(text(&hook["output"]).strip_prefix("Executing: ")?.to_owned())
            }
            "provision_complete" | "provision_errored" => EventKind::ProvisionerEnded,
            _ => return None,
        };
        Some(Self { id: OperationId::new(text(&resource["addr"]), action == "delete"), kind })
    }
}
