//! Every migration of the crate family, each from one version of a kind's record to the next.
//!
//! They work on plain CBOR, so they need none of today's types, and never change once released.

use ciborium::{Value, cbor};

use super::{Saved, encode};
use crate::Result;

/// From a record to the next version's; `None` if it is not as its version says.
type Migration = fn(Value) -> Option<Value>;

/// By kind, and by the version that each starts from.
const MIGRATIONS: &[(&str, u32, Migration)] =
    &[("member", 1, member_1), ("neural", 1, neural_1), ("rate", 1, rate_1)];

/// Brings a node and all below it to today's versions.
pub(super) fn migrate(node: &mut Saved) -> Result<()> {
    while let Some((.., step)) =
        MIGRATIONS.iter().find(|(kind, version, _)| (*kind, *version) == (&node.kind, node.version))
    {
        node.state = encode(&step(node.state()?).ok_or_else(|| node.inconsistent())?)?;
        node.version += 1;
    }
    node.children.iter_mut().try_for_each(migrate)
}

/// Takes a field out of a map.
fn take(map: &mut Value, name: &str) -> Option<Value> {
    let fields = map.as_map_mut()?;
    let place = fields.iter().position(|(key, _)| key.as_text() == Some(name))?;
    Some(fields.remove(place).1)
}

/// A counter's last reading moves out of the series.
fn member_1(record: Value) -> Option<Value> {
    let [name, mut tail] = record.into_array().ok()?.try_into().ok()?;
    let reading = take(&mut tail, "counter_reading")?;
    cbor!({ "name" => name, "tail" => tail, "counter_reading" => reading }).ok()
}

/// A network also keeps the held-out errors of its other targets. Version 1 measured none.
fn neural_1(mut record: Value) -> Option<Value> {
    let (_, model) =
        record.as_map_mut()?.iter_mut().find(|(key, _)| key.as_text() == Some("model"))?;
    model.as_map_mut()?.push(("other_errors".into(), Value::Map(Vec::new())));
    Some(record)
}

/// A counter also keeps its usual rate, and the reading before a doubtful fall.
fn rate_1(mut record: Value) -> Option<Value> {
    let last = match take(&mut record, "last")? {
        Value::Array(pair) => {
            let [count, age] = pair.try_into().ok()?;
            cbor!({ "count" => count, "age" => age }).ok()?
        }
        none => none,
    };
    let (resets, clock) = (take(&mut record, "resets")?, take(&mut record, "clock")?);
    let readings =
        cbor!({ "last" => last, "before_fall" => null, "usual_rate" => null, "resets" => resets })
            .ok()?;
    cbor!({ "readings" => readings, "clock" => clock }).ok()
}
