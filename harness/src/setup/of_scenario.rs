//! The experiment of a scenario's strategy: its own operations, or its Terraform twin.

use std::collections::BTreeMap;

use applyrace_engine::history::Note;
use applyrace_model::Tool;
use applyrace_terraform::sandbox::Inputs;
use applyrace_terraform::source::Folder;

use super::builder::{EARLIER_APPLY_FAILS, ExperimentBuilder, GIVE_SET_UP};
use super::{Prepared, aws};
use crate::actors::terraform::{Account, Goal, SetUpApply, WorkspaceSettings, earlier};
use crate::error::Result;

pub(super) async fn prepare(mut builder: ExperimentBuilder<'_>) -> Result<Prepared> {
    if builder.strategy.spec.commands().next().is_some() {
        builder.open_environment().await?;
    }
    let mut experiment = builder.experiment(None, &BTreeMap::new());
    experiment.allow_groups(None);
    Ok(Prepared { experiment, terraform: None, raced: None, _undo: None })
}

pub(super) async fn prepare_twin(mut builder: ExperimentBuilder<'_>, tool: Tool) -> Result<Prepared> {
    let (test_case, spec) = (builder.test_case, &builder.test_case.strategy.spec);
    let twin =
        spec.twin.as_ref().ok_or_else(|| builder.place.error("it has no Terraform twin", "leave --engine out"))?;
    let configuration = WorkspaceSettings {
        tool,
        seed: None,
        before: Folder::Files(twin.before.clone()),
        after: Folder::Files(if twin.destroy { &twin.before } else { &twin.after }.clone()),
        recorded_values: builder.setup.recorded_values.clone(),
        goal: Goal { is_destroy: twin.destroy, ..Goal::default() },
        account: Account::Own,
        inputs: Inputs { allow_exec: test_case.allow_exec, ..Inputs::default() },
        names: BTreeMap::new(),
        scoping: None,
    };
    let terraform = builder.open_terraform(configuration).await?;
    let earlier = aws::apply_earlier(&mut builder, &terraform, SetUpApply::Before).await?;
    builder.require_success(&earlier, EARLIER_APPLY_FAILS, GIVE_SET_UP)?;
    builder.add(&test_case.strategy.twin_additions).await?;
    builder.make_first_plan(&terraform).await?;

    let mut experiment = builder.experiment(Some(&terraform), &BTreeMap::new());
    experiment.notes.extend(earlier::earlier_gaps(&terraform).into_iter().map(Note::Doubt));
    builder.allow_groups(&mut experiment, &terraform);
    Ok(Prepared { experiment, terraform: Some(terraform), raced: None, _undo: None })
}
