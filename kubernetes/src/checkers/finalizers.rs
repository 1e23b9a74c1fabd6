//! Every deletion must finish. Whether one would can be told only if each finalizer's operator is known.

use std::rc::Rc;

use applyrace_engine::api::{Apis, Query};
use applyrace_engine::checker::{Checker, Finding, Moment, breach};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Detail, History, Note, Write};
use applyrace_model::json::{finalizers, is_terminating, items, text};
use applyrace_model::{Caveat, MissingSetting, ObjectId, ReasonKind, known};
use async_trait::async_trait;

use crate::api::{helm, workload};
use crate::strategy::ResolvedStrategy;

const NAME: &str = "every deletion finishes";
/// Kubernetes's own, which stay for as long as another object does.
const WAITING_FOR_OTHERS: [&str; 3] = ["foregroundDeletion", "orphan", "customresourcecleanup.apiextensions.k8s.io"];

/// Finds deletions that a finalizer keeps from finishing.
pub struct Finalizers(pub Rc<ResolvedStrategy>);

/// Why an object that is being deleted is still there.
enum DeletionBlocker {
    Known(String),
    /// This finalizer holds the object, and its operator is not known.
    Unknown(String),
}

impl Finalizers {
    fn holds(&self, Write { object, after, .. }: &Write, terminating: &[&Write]) -> Vec<DeletionBlocker> {
        let own = finalizers(after).iter().map(text).filter(|finalizer| !WAITING_FOR_OTHERS.contains(finalizer));
        let mut holds: Vec<DeletionBlocker> = own
            .map(|finalizer| match self.0.surroundings.operators.iter().find(|it| it.clears(finalizer, after)) {
                Some(operator) => DeletionBlocker::Known(format!(
                    "{object} keeps the finalizer {finalizer}, as {} could no longer clear it",
                    operator.name().unwrap_or("its operator")
                )),
                None if object.is(&known::VOLUME_CLAIM) && finalizer.starts_with("kubernetes.io/") => {
                    DeletionBlocker::Known(format!("{object} is still mounted by the pods of a workload"))
                }
                None => DeletionBlocker::Unknown(finalizer.to_owned()),
            })
            .collect();
        let is_inside = |other: &&Write| other.object.namespace == object.name;
        if object.is(&known::NAMESPACE) && holds.is_empty() && !terminating.iter().any(is_inside) {
            holds.push(DeletionBlocker::Known(format!(
                "{object} cannot be emptied, as an aggregated API or a webhook is down"
            )));
        }
        holds
    }
}

/// The line that names the operator of this finalizer, with the chart that brought the object's kind if one did.
async fn line_to_add(finalizer: &str, object: &ObjectId, apis: &mut Apis<'_>) -> Result<String> {
    let definition = apis.read(&Query::Object(known::definition_of(&object.kind))).await?;
    let secrets = apis.read(&Query::Object(ObjectId::all(&known::SECRET, None))).await?;
    let chart = helm::chart_of(&definition, items(&secrets).iter());
    let operator = chart.map_or("image: IMAGE".to_owned(), |chart| format!("chart: {chart}"));
    Ok(format!("give --operators a file with the line `- {{finalizer: {finalizer}, {operator}}}`"))
}

/// An operator whose image is not the table's may be among the workloads that the change removes.
fn doubt_of_an_assumed_operator(history: &History) -> Option<String> {
    let assumed = history.notes.iter().find_map(|note| match note {
        Note::Caveat(Caveat::OperatorAssumed(finalizer)) => Some(finalizer),
        _ => None,
    })?;
    let is_removed =
        |write: &&Write| workload::is_workload(&write.object) && !write.before.is_null() && write.after.is_null();
    let Write { object, before, .. } = history.written.values().find(is_removed)?;
    let image = workload::image_name(text(&workload::pod(before)["spec"]["containers"][0]["image"]));
    Some(format!(
        "the operator that clears {assumed} was not found, and may be {object}, which is removed; give --operators a \
         file with the line `- {{finalizer: {assumed}, image: {image}}}`, or with `- {{finalizer: {assumed}}}` if it \
         runs elsewhere"
    ))
}

#[async_trait(?Send)]
impl Checker for Finalizers {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if at != Moment::End {
            return Ok(Vec::new());
        }
        let terminating: Vec<&Write> = history.written.values().filter(|write| is_terminating(&write.after)).collect();
        let (mut stuck, mut unknown) = (Vec::new(), None);
        for write in &terminating {
            for hold in self.holds(write, &terminating) {
                match hold {
                    DeletionBlocker::Known(line) => stuck.push((&write.object, Detail::Stuck(line))),
                    DeletionBlocker::Unknown(finalizer) if unknown.is_none() => {
                        let (object, help) = (&write.object, line_to_add(&finalizer, &write.object, apis).await?);
                        unknown = Some(format!(
                            "{object} has the finalizer {finalizer}, whose operator is not known; {help}"
                        ));
                    }
                    DeletionBlocker::Unknown(_) => {}
                }
            }
        }
        // The error of a wait that was cut short is a result only if its cause is known.
        if stuck.is_empty()
            && let Some(object) = history.given_up.first()
        {
            let setting = unknown.is_some().then_some(MissingSetting::Operators);
            let why = unknown.unwrap_or_else(|| {
                format!("the apply waits for the deletion of {object}, and nothing here finishes it")
            });
            return Ok(vec![Finding::Void(ReasonKind::NeedsController.because(why).settled_by(setting))]);
        }
        let doubts = unknown.into_iter().chain(doubt_of_an_assumed_operator(history)).map(|why| {
            Finding::Unknown(ReasonKind::NeedsController.because(why).settled_by([MissingSetting::Operators]))
        });
        Ok(doubts.chain(breach(NAME, stuck, apis).map(Finding::Broken)).collect())
    }
}
