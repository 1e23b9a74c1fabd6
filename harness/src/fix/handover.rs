//! A candidate in the form that the user gets: a patch, blocks to paste, or commands.

use applyrace_engine::history::Redactor;
use applyrace_reports::Form;
use applyrace_terraform::Plan;
use applyrace_terraform::fix::{Edited, FixObstacle, KnownSecrets, Remedy, edits, to_paste};
use applyrace_terraform::source::Folder;

use crate::setup::{TerraformChange, TestCase};

pub(super) struct Handover {
    pub(super) form: Form,
    pub(super) text: String,
}

/// Keeps what the race has learnt to be secret out of a patch.
struct RaceSecrets<'r>(&'r Redactor);

impl KnownSecrets for RaceSecrets<'_> {
    fn is_in(&self, text: &str) -> bool {
        self.0.has_whole_secret(text)
    }

    fn has_part(&self, text: &str) -> bool {
        self.0.holds_a_secret(text)
    }
}

impl Handover {
    /// `remedies` have the user's addresses. `raced` is the plan of the folders, or of the slice.
    pub(super) fn of(
        test_case: &TestCase,
        raced: &Plan,
        remedies: &[Remedy],
        redactor: &Redactor,
    ) -> Result<Self, FixObstacle> {
        let edits = edits(test_case.whole_plan.as_deref().unwrap_or(raced), remedies)?;
        let is_named = |address| remedies.iter().any(|remedy| remedy.addresses().contains(&address));
        let changes = test_case.whole_plan.iter().flat_map(|plan| plan.changes());
        let mut replaced = changes.filter(|change| change.action.destroys() && change.action.creates());
        if !edits.is_empty()
            && let Some(change) = replaced.find(|change| is_named(&change.address))
        {
            return Err(FixObstacle::Replaced(change.address.clone()));
        }
        Ok(match test_case.change.as_deref() {
            Some(change) if edits.is_empty() => Self { form: Form::Commands, text: commands(change, remedies) },
            Some(TerraformChange { after: Folder::Dir(dir), tool, .. }) => Self {
                form: Form::Patch,
                text: applyrace_terraform::fix::to_patch(&Edited::of(dir, *tool, &edits)?, &RaceSecrets(redactor))?,
            },
            _ => Self { form: Form::Blocks, text: to_paste(&edits) },
        })
    }
}

fn commands(change: &TerraformChange, remedies: &[Remedy]) -> String {
    let line = |targets: Vec<&String>, replace: &[String]| {
        let flags =
            targets.iter().map(|it| format!("-target={it}")).chain(replace.iter().map(|it| format!("-replace={it}")));
        let command = [change.tool.name(), if change.destroy { "destroy" } else { "apply" }];
        let words: Vec<String> = command.into_iter().map(str::to_owned).chain(flags).collect();
        shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default() + "\n"
    };
    line(remedies.iter().flat_map(Remedy::addresses).collect(), &change.replace)
        + &line(change.targets.iter().collect(), &[])
}
