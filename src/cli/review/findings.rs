//! What a review adds to the rows of its roots.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use applyrace_model::{Caveat, MissingSetting, ReasonKind, Verdict};
use applyrace_reports::{Report, Review, Row, SettingsEntry, SourceLine};
use applyrace_terraform::repository::Repository;

use super::roots::{self, OF_THE_BASE, Root, Whose};
use super::settings::BASE_FILES;
use crate::cli::exit::CliFailure;

const FLAGS_ARE_KEYS: &str =
    "In a review, a root's flags are keys in .applyrace.yaml, like `roots: {PATH: {varFiles: [FILE], setup: FILE}}`";

pub(in crate::cli) struct ReviewFindings<'a> {
    pub(in crate::cli) review: Review,
    /// The rows of the roots that could not even be read.
    pub(in crate::cli) refused: Vec<Row>,
    pub(super) repository: &'a Repository,
    pub(super) roots: &'a [Root],
    pub(in crate::cli) top: &'a Path,
    pub(super) out: &'a Path,
}

impl ReviewFindings<'_> {
    /// Gives a row all of the error that stopped it, since its reader has no terminal to look at.
    pub(in crate::cli) fn explain(&self, row: &mut Row, CliFailure { cause, help, kind, .. }: &CliFailure) {
        let setting = (*kind == ReasonKind::Placeholder).then_some(MissingSetting::Variables);
        let mut text = cause.clone();
        if let Some(help) = help {
            text += &format!("\nhelp: {help}");
            text.extend(setting.is_none().then(|| format!("\n{FLAGS_ARE_KEYS}")));
        }
        match row.verdict {
            Verdict::Flaky | Verdict::Fails => row.add_caveat(&Caveat::Doubt(text), str::to_owned),
            _ => *row = std::mem::take(row).with_reason(kind.because(text).settled_by(setting)),
        }
    }

    /// The reader of a comment knows the repository, and not where it was checked out.
    fn with_paths_from_the_top(&self, text: &str) -> String {
        let top = self.top.to_string_lossy();
        let text = text.replace(&format!("{BASE_FILES}{top}/"), &format!("{BASE_FILES}/.../"));
        if top == "/" {
            return text;
        }
        // A checkout at `/app` must not change a name such as `default/app`.
        let is_of_a_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let mut pieces = text.split(&*top);
        let mut shortened = pieces.next().unwrap_or_default().to_owned();
        for rest in pieces {
            if shortened.ends_with(is_of_a_name) || rest.starts_with(is_of_a_name) {
                shortened += &format!("{top}{rest}");
            } else {
                shortened += &rest.strip_prefix('/').map_or_else(|| format!(".{rest}"), str::to_owned);
            }
        }
        shortened
    }

    /// Puts the rows in the order of their paths, and gives each its place in the repository.
    pub(in crate::cli) fn complete(&self, report: &mut Report) {
        let roots: BTreeMap<String, &Root> = self.roots.iter().map(|root| (root.row_name(), root)).collect();
        for row in &mut report.results {
            for text in row.reason.iter_mut().chain(&mut row.caveats) {
                *text = self.with_paths_from_the_top(text);
            }
            let Some(root) = roots.get(row.roots.first().unwrap_or(&row.scenario)) else { continue };
            row.entry = Some(self.entry_of(root));
            let resources = row.explanation.iter().flat_map(|explanation| &explanation.resources);
            let blocks: Vec<_> = resources.filter_map(|it| self.repository.declaration(&root.dir, it)).collect();
            // A host shows a finding beside a pull request's changes only if it is in one of those files.
            let changed = blocks.iter().find(|(file, _)| root.changes.contains(file));
            let any_file = root.changes.iter().find(|file| file.is_file()).or(root.changes.first());
            let place = changed.or(blocks.first()).cloned().or(any_file.map(|file| (file.clone(), 1)));
            let location =
                |(file, line): (PathBuf, usize)| SourceLine { file: roots::name(&file, self.top), line: line as u64 };
            row.location = place.map(location);
        }
        let mut by_root: BTreeMap<String, Vec<Row>> = BTreeMap::new();
        for row in std::mem::take(&mut report.results) {
            by_root.entry(row.scenario.trim_end_matches(OF_THE_BASE).to_owned()).or_default().push(row);
        }
        for (name, rows) in by_root {
            let is_same_under_both = roots.get(&name).is_some_and(|root| root.whose == Whose::Both);
            report.results.extend(self.worst_of(rows, is_same_under_both).map(|row| Row { scenario: name, ..row }));
        }
    }

    fn entry_of(&self, Root { keys, dir, .. }: &Root) -> SettingsEntry {
        let single = [("setup", &keys.setup), ("operators", &keys.operators), ("types", &keys.types)];
        let single = single.into_iter().filter_map(|(key, file)| Some((key, file.as_ref()?)));
        // A file outside the repository comes from the command line.
        let files = keys
            .var_files
            .iter()
            .map(|file| ("varFiles", file))
            .chain(single)
            .filter(|(_, it)| it.starts_with(self.top));
        let ids = keys.accept.iter().map(|id| ("accept", id.to_string()));
        let values = files.map(|(key, file)| (key, roots::name(file, self.top))).chain(ids).collect();
        SettingsEntry { folder: roots::name(dir, self.top), values }
    }

    /// The worse of one root's rows under the two settings. The other row's files are removed with it.
    fn worst_of(&self, mut rows: Vec<Row>, is_same_under_both: bool) -> Option<Row> {
        let verdict = |of_the_base: bool| {
            let row = rows.iter().find(|row| row.scenario.ends_with(OF_THE_BASE) == of_the_base);
            row.map_or("not run".to_owned(), |row| row.verdict.to_string())
        };
        let caveat = Caveat::SettingsChanged { under_base: verdict(true), under_own: verdict(false) };
        rows.sort_by_key(|row| (row.gravity(), !row.scenario.ends_with(OF_THE_BASE)));
        let mut worst = rows.pop()?;
        for row in rows {
            let patch = row.fix.into_iter().filter_map(|fix| fix.offer?.file);
            for file in row.counterexample.into_iter().chain(patch) {
                std::fs::remove_file(self.out.join(file)).ok();
            }
        }
        if !self.review.changed_settings.is_empty() && !is_same_under_both && worst.roots.is_empty() {
            worst.add_caveat(&caveat, str::to_owned);
        }
        Some(worst)
    }
}
