//! Changes JSON text where its values have changed, and nowhere else, so that comments and layout stay.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// JSON with comments and with commas after the last of a list, and nothing looser.
fn options() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        ..ParseOptions::default()
    }
}

/// Text that is only comments is an empty object.
pub fn parse_with_comments(text: &str) -> Result<Object, String> {
    let object: Option<Object> =
        jsonc_parser::parse_to_serde_value(text, &options()).map_err(|error| error.to_string())?;
    Ok(object.unwrap_or_default())
}

/// `text`, which holds `old`, changed to hold `new`.
pub fn changed(text: &str, old: &Object, new: &Object) -> Result<String, String> {
    let root = CstRootNode::parse(text, &options()).map_err(|error| error.to_string())?;
    change_object(&root.object_value_or_set(), old, new);
    let changed = root.to_string();
    if parse_with_comments(&changed)? != *new {
        return Err("it cannot be changed in place, as when it has a key twice".to_owned());
    }
    Ok(changed)
}

fn change_object(object: &CstObject, old: &Object, new: &Object) {
    for (name, before) in old {
        // Of two with the same name, the last counts.
        let Some(field) = object.properties().into_iter().rfind(|field| has_name(field, name)) else { continue };
        match new.get(name) {
            None => field.remove(),
            Some(after) if field.value().is_some_and(|node| change_inside(&node, before, after)) => {}
            Some(after) => field.set_value(input(after)),
        }
    }
    for (name, added) in new.iter().filter(|(name, _)| !old.contains_key(*name)) {
        object.append(name, input(added));
    }
}

fn has_name(field: &CstObjectProp, name: &str) -> bool {
    field.name().and_then(|own| own.decoded_value().ok()).is_some_and(|own| own == name)
}

fn change_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let mut to_remove = old.len().saturating_sub(new.len());
    let mut position = 0;
    for (node, before) in array.elements().into_iter().zip(old) {
        if to_remove > 0 && new.get(position) != Some(before) {
            node.remove();
            to_remove -= 1;
            continue;
        }
        if let Some(after) = new.get(position).filter(|after| !change_inside(&node, before, after)) {
            array.insert(position, input(after));
            node.remove();
        }
        position += 1;
    }
    for added in new.iter().skip(position) {
        array.append(input(added));
    }
}

/// Returns false if the whole value must be replaced.
fn change_inside(node: &CstNode, before: &Value, after: &Value) -> bool {
    match (before, after, node.as_object(), node.as_array()) {
        _ if before == after => {}
        (Value::Object(before), Value::Object(after), Some(object), _) => change_object(&object, before, after),
        (Value::Array(before), Value::Array(after), _, Some(array)) => change_array(&array, before, after),
        _ => return false,
    }
    true
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, field)| (name.clone(), input(field))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn comments_and_layout_stay() {
        let text =
            "// Mine\n{\n\t\"list\": [1, 2, 3], // odd\n\t\"servers\": {\n\t\t/* none */\n\t\t\"a\": 1.50,\n\t},\n}\n";
        let old = parse_with_comments(text).unwrap();
        let mut new = old.clone();
        new["list"] = json!([1, 3]);
        new["servers"]["b"] = json!("x");
        let expected = "// Mine\n{\n\t\"list\": [1, 3], // odd\n\t\"servers\": {\n\t\t/* none */\n\t\t\"a\": 1.50,\n\t\t\"b\": \"x\",\n\t},\n}\n";
        assert_eq!(changed(text, &old, &new).unwrap(), expected);
    }
}
