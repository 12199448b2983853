//! Metadata as the YAML of a listing, in both directions. Scalars get their types by LLVM's rules, not by YAML's.

mod read;
mod write;

pub(crate) use read::read;
use wavelift_object::metadata::Value;
pub(crate) use write::write;

use crate::cursor::{Cursor, Number};

/// What a scalar without a tag stands for, unless it is a string.
fn guess(text: &str) -> Option<Value> {
    match text {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => return Some(true.into()),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => {
            return Some(false.into());
        }
        _ => {}
    }
    let mut cursor = Cursor::new(text);
    let negative = cursor.eat(b'-');
    let number = cursor.at_number().then(|| cursor.number().ok())?.filter(|_| cursor.rest().is_empty())?;
    Some(match number {
        Number::Integer(value) if negative => 0i64.checked_sub_unsigned(value)?.into(),
        Number::Integer(value) => value.into(),
        Number::Float(value) => if negative { -value } else { value }.into(),
    })
}
