//! Finds the objects that one root of a review destroys and another creates. Nothing orders the two applies.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use applyrace_engine::history::Redactor;
use applyrace_model::words::some_of;
use applyrace_model::{Caveat, FindingId, MissingSetting, ReasonKind, Verdict};
use applyrace_programs::Programs;
use applyrace_reports::{Explanation, Fix, Form, Offer, Rejected, Row};
use applyrace_terraform::dry::{Breadth, TransferEnd};
use applyrace_terraform::fix::{Edited, PatchPlace, Remedy, for_the_user, summary, to_patch};
use applyrace_terraform::sandbox::PlaceMatch;
use applyrace_terraform::source::Folder;
use futures::future::LocalBoxFuture;

use super::{Harness, scoping};
use crate::actors::terraform::{DryPassResult, sensitive};
use crate::fix::RaceSecrets;
use crate::setup::{TerraformChange, TestCase};

const BREACH: &str = "what one root hands to another stays";

/// A root whose dry pass is over, with its plan in each environment.
#[derive(Clone)]
pub struct PlannedRoot {
    pub(super) test_case: TestCase,
    pub(super) environments: Vec<Arc<DryPassResult>>,
}

/// One end of a transfer, with the plan that it is in.
#[derive(Clone, Copy)]
struct PlannedEnd<'r> {
    root: &'r PlannedRoot,
    dry: &'r DryPassResult,
    end: &'r TransferEnd,
}

struct Transfer<'r> {
    from: PlannedEnd<'r>,
    to: PlannedEnd<'r>,
    is_certain: bool,
}

impl PlannedRoot {
    fn name(&self) -> &str {
        self.test_case.change.as_ref().and_then(|change| change.root.as_deref()).unwrap_or_default()
    }

    fn ends<'r>(&'r self, of: fn(&DryPassResult) -> &[TransferEnd]) -> impl Iterator<Item = PlannedEnd<'r>> {
        self.environments.iter().flat_map(move |dry| of(dry).iter().map(move |end| PlannedEnd { root: self, dry, end }))
    }
}

impl PlannedEnd<'_> {
    fn id(&self) -> FindingId {
        FindingId::of(["transfer", &self.end.address, self.root.name()])
    }
}

fn transfers(roots: &[PlannedRoot]) -> BTreeMap<[&str; 2], Vec<Transfer<'_>>> {
    let mut incoming: HashMap<&str, Vec<PlannedEnd<'_>>> = HashMap::new();
    for to in roots.iter().flat_map(|root| root.ends(|dry| &dry.findings.transfers.incoming)) {
        incoming.entry(&to.end.identity).or_default().push(to);
    }
    let mut found: BTreeMap<_, Vec<Transfer<'_>>> = BTreeMap::new();
    for from in roots.iter().flat_map(|root| root.ends(|dry| &dry.findings.transfers.outgoing)) {
        let is_accepted = from.root.test_case.change.as_ref().is_some_and(|change| change.accept.contains(&from.id()));
        for &to in incoming.get(from.end.identity.as_str()).into_iter().flatten() {
            let places = from.end.place.compare(&to.end.place);
            let are_apart = places == PlaceMatch::Different
                || !from.dry.findings.transfers.kept.is_disjoint(&to.dry.findings.transfers.kept);
            if is_accepted || are_apart || from.root.name() == to.root.name() {
                continue;
            }
            let known = found.entry([from.root.name(), to.root.name()]).or_default();
            if known.iter().all(|it| it.from.end.address != from.end.address && it.to.end.address != to.end.address) {
                let is_certain = places == PlaceMatch::Same && from.end.is_exact && to.end.is_exact;
                known.push(Transfer { from, to, is_certain });
            }
        }
    }
    found
}

/// Returns a row for each two roots of which the first destroys what the second creates. With `fix`, each has a patch
/// if one can be proven.
pub fn judge_across_roots<'f>(
    roots: &'f [PlannedRoot],
    fix: bool,
    programs: &'f Programs,
) -> LocalBoxFuture<'f, Vec<Row>> {
    Box::pin(async move {
        let mut rows = Vec::new();
        for (names, transfers) in transfers(roots) {
            let redactor = Redactor::default();
            for end in transfers.iter().flat_map(|transfer| [transfer.from, transfer.to]) {
                sensitive::hide_in_plan(&redactor, &end.dry.findings.plan);
            }
            let mut row = row(names, &transfers, &redactor);
            if fix {
                row.fix = Some(mend(&transfers, &redactor, programs).await);
            }
            rows.push(row);
        }
        rows
    })
}

fn row([giver, taker]: [&str; 2], transfers: &[Transfer<'_>], redactor: &Redactor) -> Row {
    let (engine, caveat_codes) = (transfers[0].from.root.test_case.engine, Some(Vec::new()));
    let (scenario, strategy) = (format!("{giver} to {taker}"), "apply".to_owned());
    let mut row = Row {
        scenario,
        strategy,
        engine,
        caveat_codes,
        roots: vec![giver.to_owned(), taker.to_owned()],
        ..Row::default()
    };
    for PlannedEnd { dry, end, .. } in transfers.iter().flat_map(|transfer| [transfer.to, transfer.from]) {
        let declaration = dry.findings.declarations.get(&end.address).cloned();
        row.declarations.extend(declaration.map(|it| (redactor.clean_names(&end.address), it)));
    }
    let line = |Transfer { from, to, .. }: &Transfer<'_>| {
        let data = if from.end.holds_data { " with all that it holds" } else { "" };
        let (title, old, new) = (&from.end.title, &from.end.address, &to.end.address);
        redactor.clean_names(&format!("{giver} destroys {title}{data} ({old}), and {taker} creates it ({new})"))
    };
    let ids = some_of(transfers.iter().map(|transfer| format!("--accept {}", transfer.from.id())));
    if transfers.iter().all(|transfer| !transfer.is_certain) {
        let why = format!(
            "{}, unless those are different objects; if they are, pass {ids}",
            some_of(transfers.iter().map(line))
        );
        return row.with_reason(
            ReasonKind::SeveralClusters
                .because(why)
                .settled_by(transfers.iter().map(|it| MissingSetting::Accept(it.from.id()))),
        );
    }
    let certain = || transfers.iter().filter(|transfer| transfer.is_certain);
    let refusal =
        |it: &Transfer<'_>| format!("{} in {taker} is refused, as the object is still there", it.to.end.address);
    let explanation = Explanation {
        broken: vec![BREACH.to_owned()],
        causes: transfers
            .iter()
            .map(line)
            .chain([format!("{taker} is applied first; nothing orders the two applies")])
            .collect(),
        errors: certain()
            .filter(|it| it.to.end.is_refused_twice)
            .map(|it| redactor.clean_names(&refusal(it)))
            .collect(),
        missing: certain().map(|it| redactor.clean_names(&it.from.end.title)).collect(),
        missing_edges: vec![format!(
            "hand it over with `removed` and `import`, or if the roots lead to different places, pass {ids}"
        )],
        resources: certain().map(|it| redactor.clean_names(&it.from.end.address)).collect(),
        ..Explanation::default()
    };
    row.add_caveat(&Caveat::AppliesNotRaced, str::to_owned);
    let (silent, explanation) = (explanation.errors.is_empty(), Some(explanation));
    Row { verdict: Verdict::Flaky, exhaustive: true, orders: 2, failing_orders: 1, silent, explanation, ..row }
}

/// The giver lets go and the taker adopts, so the order of the two applies no longer matters.
async fn mend(transfers: &[Transfer<'_>], redactor: &Redactor, programs: &Programs) -> Fix {
    let forget: Vec<Remedy> = transfers.iter().map(|it| Remedy::Forget(it.from.end.address.clone())).collect();
    let import: Vec<Remedy> = transfers.iter().map(|it| Remedy::Import(it.to.end.address.clone())).collect();
    let summary = redactor.clean_names(&summary(&[&forget[..], &import].concat()));
    let (mut text, mut notes) = (String::new(), Vec::new());
    for (end, remedies) in [(transfers[0].from, &forget), (transfers[0].to, &import)] {
        match proven_patch(end, remedies, redactor, programs).await {
            Ok((patch, more)) => {
                text += &patch;
                notes.extend(more.into_iter().filter(|note| !notes.contains(note)).collect::<Vec<_>>());
            }
            Err(flaw) => {
                let rejected =
                    vec![Rejected { summary, reason: redactor.clean(&format!("in {}, {flaw}", end.root.name())) }];
                return Fix { offer: None, reason: Some("no candidate could be proven".to_owned()), rejected };
            }
        }
    }
    notes.push("It edits two roots, so `patch -p1` takes it at the top of the repository.".to_owned());
    let evidence = "planned in both roots, and neither then destroys or creates it".to_owned();
    let offer = Offer { summary, verdict: Verdict::Survives, evidence, form: Form::Patch, text, file: None, notes };
    Fix { offer: Some(offer), reason: None, rejected: Vec::new() }
}

/// Returns one root's part of the patch with its notes, once no environment of the root has those operations left.
async fn proven_patch(
    PlannedEnd { root, dry, .. }: PlannedEnd<'_>,
    remedies: &[Remedy],
    redactor: &Redactor,
    programs: &Programs,
) -> Result<(String, Vec<String>), String> {
    let Some(TerraformChange { after: Folder::Dir(dir), tool, .. }) = root.test_case.change.as_deref() else {
        return Err("it has no files to edit".to_owned());
    };
    let (edits, notes) =
        for_the_user(&dry.findings.plan, &dry.findings.fix_facts, remedies).map_err(|it| it.to_string())?;
    let edited = Edited::in_repository(dir, *tool, &edits).map_err(|obstacle| obstacle.to_string())?;
    let patched = root.test_case.with_change(|change| TerraformChange { after: edited.folder(dir), ..change });
    let mut harness = Harness::new(&Default::default(), programs);
    let pass = scoping::dry_pass(&mut harness, &patched, Breadth::Scope, scoping::Sequel::Unknown)
        .await
        .map_err(|error| error.reason().to_string())?;
    if let Some(doubt) = pass.results.iter().flat_map(|it| &it.doubts).find(|doubt| !dry.doubts.contains(doubt)) {
        return Err(doubt.to_string());
    }
    let addresses: Vec<&String> = remedies.iter().flat_map(Remedy::addresses).collect();
    for change in pass.results.iter().flat_map(|it| it.findings.plan.changes()) {
        let is_its = addresses.iter().any(|it| **it == change.address || *it == change.earlier_address());
        if is_its && (change.action.destroys() || change.action.creates()) {
            return Err(format!("{} is still destroyed or created", change.address));
        }
    }
    let patch = to_patch(&edited, PatchPlace::Top, &RaceSecrets(redactor)).map_err(|obstacle| obstacle.to_string())?;
    Ok((patch, notes))
}
