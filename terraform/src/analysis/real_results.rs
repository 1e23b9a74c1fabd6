//! Which results of data sources are the real ones. That is not assumed: each is compared with the user's own plan.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_model::RealLookUp;
use serde_json::Value;

use crate::plan::address;

/// What one instance of a data source has given here, with what it gave in the real plan if it is in that.
type ResultPair = (Value, Option<RealLookUp>);

/// The results of one side's data sources, by their blocks.
#[derive(Clone, Debug, Default)]
pub(crate) struct RealResults(Arc<HashMap<String, Vec<ResultPair>>>);

impl RealResults {
    /// `ours` has the address and the result of each instance.
    pub(crate) fn of(ours: impl IntoIterator<Item = (String, Value)>, real: &[RealLookUp]) -> Self {
        let real: HashMap<&str, &RealLookUp> = real.iter().map(|it| (it.address.as_str(), it)).collect();
        let mut blocks: HashMap<String, Vec<ResultPair>> = HashMap::new();
        for (instance, result) in ours {
            blocks.entry(address::block(&instance)).or_default().push((result, real.get(&*instance).copied().cloned()));
        }
        Self(blocks.into())
    }

    /// Whether every instance of a block has its real value at this path.
    pub(super) fn confirm(&self, block: &str, path: &[&str]) -> bool {
        let is_real = |(ours, real): &ResultPair| real.as_ref().is_some_and(|real| real.confirms(ours, path));
        self.0.get(block).is_some_and(|instances| instances.iter().all(is_real))
    }
}
