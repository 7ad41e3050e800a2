//! Runs a ptspec corpus under `cargo test`, with no ptspec program. Copy it as it is.
//!
//! `ptspec corpus export tests/ptspec/corpus --unsupported ... --baseline ...` makes the corpus,
//! and marks in it what the reader is excused from.

mod reader;

use serde_json::Value;
use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::path::Path;

/// Each folder, from the top of the crate, that has a manifest.json.
const CORPORA: &[&str] = &["tests/ptspec/corpus"];

fn read_json(path: &Path) -> Value {
    let text = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn name_of(row: &Value) -> String {
    let text = |step: &Value| match step.get("int").unwrap_or(step) {
        Value::String(text) => text.clone(),
        Value::Number(long) if long.is_f64() => format!("{:.0}", long.as_f64().unwrap()),
        number => number.to_string(),
    };
    row["path"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(".")
}

/// The verdict of a failure, as a baseline spells it, and what was found.
type Failure = (&'static str, String);

/// Several tensors may have one name, as with the keys 1 and "1". Further names are no fault.
fn compare(expected: &Value, rows: &[Value]) -> Option<Failure> {
    let mut by_name: BTreeMap<String, (Vec<String>, Vec<String>)> = BTreeMap::new();
    let brief = |row: &Value| format!("{} {} {}", row["dtype"], row["shape"], row["sha256"]);
    for row in expected.as_array().unwrap() {
        by_name.entry(name_of(row)).or_default().0.push(brief(row));
    }
    for row in rows {
        if let Some((_, found)) = by_name.get_mut(row["name"].as_str().unwrap()) {
            found.push(brief(row));
        }
    }
    let mut missing = None;
    for (name, (right, found)) in &by_name {
        if let Some(wrong) = found.iter().find(|row| !right.contains(row)) {
            return Some(("wrong", format!("{name:?} is {wrong}, not {}", right[0])));
        }
        if right.iter().any(|row| !found.contains(row)) {
            missing = missing.or(Some(("missing", format!("there is no tensor {name:?}"))));
        }
    }
    missing
}

fn judge(folder: &Path, id: &str, case: &Value) -> Option<Failure> {
    let file = folder.join(format!("{id}.pt"));
    assert!(file.is_file(), "{} is missing", file.display());
    let may_refuse = case["expect"] != "valid" || case.get("unsupported").is_some();
    match catch_unwind(|| reader::read(&file)) {
        Err(_) => Some(("crash", "the reader panicked".into())),
        Ok(Err(_)) if may_refuse => None,
        Ok(Err(reason)) => Some(("refused", reason)),
        Ok(Ok(_)) if case["expect"] == "invalid" => Some(("accepted", case["fault"].to_string())),
        Ok(Ok(rows)) => compare(&read_json(&folder.join(format!("{id}.json")))["tensors"], &rows),
    }
}

/// What is amiss with a case, given its marks.
fn problem(folder: &Path, case: &Value) -> Option<String> {
    let (id, known) = (case["id"].as_str().unwrap(), case["known_failure"].as_str());
    // In this process, an abort or a hang would end the whole test.
    if matches!(known, Some("crash" | "timeout")) || case["newer_than_baseline"] == true {
        return None;
    }
    match (judge(folder, id, case), known) {
        (None, None) | (Some(_), Some("any")) => None,
        (Some((verdict, _)), Some(listed)) if verdict == listed => None,
        (Some((verdict, found)), _) => Some(format!("{id} {verdict}: {found}")),
        (None, Some(_)) => Some(format!("{id} passes: update the baseline, and export again")),
    }
}

#[test]
fn ptspec_corpus() {
    let mut problems = Vec::new();
    for name in CORPORA {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        let manifest = read_json(&folder.join("manifest.json"));
        assert_eq!(manifest["version"], 1, "{name} is in a newer format");
        let cases = manifest["cases"].as_array().unwrap();
        assert!(!cases.is_empty(), "{name} has no cases");
        problems.extend(cases.iter().filter_map(|case| problem(&folder, case)));
    }
    assert!(problems.is_empty(), "{} cases fail:\n{}\n", problems.len(), problems.join("\n"));
}
