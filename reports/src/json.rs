//! `report.json`: the report, and the figures that the other formats work out from it.

use serde_json::{Value, json};

use crate::words::RATE_WARNING;
use crate::{Report, cost, thresholds};

/// The content of `report.json`.
pub(crate) fn document(report: &Report) -> String {
    let Ok(Value::Object(mut document)) = serde_json::to_value(report) else { return String::new() };
    let saved_rows = document.get_mut("results").and_then(Value::as_array_mut).into_iter().flatten();
    for (saved, row) in saved_rows.zip(&report.results) {
        for (saved, rate) in saved["rates"].as_array_mut().into_iter().flatten().zip(&row.rates) {
            let (low, high) = rate.interval();
            saved["interval"] = json!([(low * 1e6).floor() / 1e6, (high * 1e6).ceil() / 1e6]);
        }
    }
    let cheapest = report.scenarios().flat_map(cost::cheapest).map(|cost::Cheapest { rows, by }| {
        let (row, strategies) = (rows[0], rows.iter().map(|row| &row.strategy).collect::<Vec<_>>());
        json!({ "scenario": row.scenario, "settings": row.settings, "engine": row.engine, "cluster": row.cluster,
            "strategies": strategies, "by": by })
    });
    let turns = report.scenarios().flat_map(thresholds::turns).map(
        |thresholds::Threshold { common: row, parameter, stretches }| {
            json!({ "scenario": row.scenario, "strategy": row.strategy, "settings": row.settings,
            "engine": row.engine, "cluster": row.cluster, "parameter": parameter, "stretches": stretches })
        },
    );
    document.insert("cheapest".to_owned(), cheapest.collect());
    document.insert("turns".to_owned(), turns.collect());
    document.insert("note".to_owned(), RATE_WARNING.into());
    format!("{:#}\n", Value::Object(document))
}
