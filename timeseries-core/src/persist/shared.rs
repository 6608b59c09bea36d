//! A large part that many models share, such as the weights of a network that was trained on a
//! fleet. Mark its field `#[serde(with = "timeseries_core::persist::shared")]`, and a
//! [`Store`](crate::fleet::Store) keeps it once. It is written under CBOR's tag for a shareable value.

use ciborium::Value;
use ciborium::tag::Required;
use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::{Saved, decode, encode};
use crate::Result;

const SHAREABLE: u64 = 28;

/// For serde's `with`.
pub fn serialize<S: Serializer>(part: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    Required::<_, SHAREABLE>(ByteBuf::from(encode(part).map_err(S::Error::custom)?))
        .serialize(serializer)
}

/// For serde's `with`.
pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    decode(&Required::<ByteBuf, SHAREABLE>::deserialize(deserializer)?.0).map_err(D::Error::custom)
}

impl Saved {
    /// Lets `swap` replace each shareable value, here and in all children.
    pub(crate) fn swap_shared(
        &mut self,
        swap: &mut dyn FnMut(&mut Value) -> Result<()>,
    ) -> Result<()> {
        // Most nodes lack even the tag's bytes, and need not be parsed.
        if self.state.windows(2).any(|bytes| bytes == [0xd8, SHAREABLE as u8]) {
            let mut state = decode(&self.state)?;
            if visit(&mut state, swap)? {
                self.state = encode(&state)?;
            }
        }
        self.children.iter_mut().try_for_each(|child| child.swap_shared(swap))
    }
}

/// Returns whether it met any.
fn visit(value: &mut Value, swap: &mut dyn FnMut(&mut Value) -> Result<()>) -> Result<bool> {
    let inside: Vec<&mut Value> = match value {
        Value::Tag(SHAREABLE, part) => return swap(part).map(|()| true),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Map(entries) => entries.iter_mut().map(|(_, item)| item).collect(),
        _ => Vec::new(),
    };
    inside.into_iter().try_fold(false, |met, item| Ok(visit(item, swap)? | met))
}
