//! Finishes deleting namespaces, which a bare API server never does.

use std::collections::BTreeSet;

use applyrace_scenarios::{Span, Time};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use kube::api::DeleteParams;
use serde_json::{Value, json};

use super::{Change, Controllers};
use crate::actors::Attempt;
use crate::actors::api::tolerating;
use crate::actors::thread::Thread;
use crate::json::{self, is_terminating, items};
use crate::server::Target;
use crate::server::known::NAMESPACE;

/// The real controller waits five seconds before it starts, and longer when it is busy.
const DEFAULT_DELAY: Span = Span { min: Time::ZERO, max: Time::seconds(30) };

/// One namespace's deletion.
#[derive(Clone)]
pub(super) struct Sweep<'a> {
    namespace: Target,
    uid: String,
    /// Nothing can be created in it any more, so these are all the sets that can have members.
    contents: BTreeSet<Target>,
    /// Ends with the steps that later passes come after.
    first_pass: Option<Shared<LocalBoxFuture<'a, Attempt<Vec<usize>>>>>,
}

impl<'a> Controllers<'a> {
    pub(super) fn watch_namespaces(&mut self, change: &Change<'_>) {
        let Change { target, before, now, position, .. } = *change;
        if target.is(&NAMESPACE) && now.is_null() {
            self.sweeps.remove(target.name());
        } else if target.is(&NAMESPACE) && is_terminating(now) && !is_terminating(before) {
            let members = self.objects.keys().filter(|member| member.namespace == target.name);
            let contents = members.map(|member| Target { name: None, ..member.clone() }).collect();
            let mut sweep =
                Sweep { namespace: target.clone(), uid: json::uid(now).to_owned(), contents, first_pass: None };
            let delay = self.venue.stage.plan().namespace_deletion.unwrap_or(DEFAULT_DELAY);
            let thread = self.thread(format!("the removal of {target}"), vec![position]);
            let first_pass = sweep.clone().empty(thread, delay).boxed_local().shared();
            self.start(first_pass.clone().map(|result| result.map(drop)));
            sweep.first_pass = Some(first_pass);
            self.sweeps.insert(target.name().to_owned(), sweep);
        } else if let Some(sweep) = target.namespace.as_ref().and_then(|name| self.sweeps.get(name)).cloned()
            && now.is_null()
            && is_terminating(before)
        {
            // A finalizer held this object, and may have held the namespace with it.
            let mut thread = self.thread(format!("the removal of {}, after {target}", sweep.namespace), vec![position]);
            self.start(async move {
                if let Some(first_pass) = sweep.first_pass.clone() {
                    thread.visitor.after.extend(first_pass.await?);
                }
                sweep.finish(&mut thread).await
            });
        }
    }
}

impl<'a> Sweep<'a> {
    async fn empty(self, mut thread: Thread<'a>, delay: Span) -> Attempt<Vec<usize>> {
        thread.sleep(delay).await;
        for set in &self.contents {
            tolerating(404, thread.delete(set, &DeleteParams::background()).await)?;
        }
        self.finish(&mut thread).await?;
        Ok(thread.visitor.after)
    }

    async fn finish(&self, thread: &mut Thread<'a>) -> Attempt {
        for set in &self.contents {
            if !items(&thread.find(set).await?["items"]).is_empty() {
                return Ok(());
            }
        }
        let mut namespace: Value = thread.find(&self.namespace).await?;
        // It may have gone, and been made again.
        while json::uid(&namespace) == self.uid {
            namespace["spec"] = json!({"finalizers": []});
            match thread.put_part(&self.namespace, "finalize", &namespace).await {
                Err(failure) if failure.is(409) => namespace = thread.find(&self.namespace).await?,
                result => return tolerating(404, result).map(drop),
            }
        }
        Ok(())
    }
}
