//! The hooks in an agent's TOML settings. They have the shape of those in JSON, as `[[hooks.<event>.hooks]]`.

use anyhow::Result;
use toml_edit::{ArrayOfTables, InlineTable, Item, Table, TableLike, Value};

use super::{hook_entries::is_our_command, toml_file::TomlFile};

const HOOKS: &str = "hooks";

/// Whether any event has a hook. The same table may hold other things, such as the agent's trust.
pub fn has_any(file: &TomlFile) -> bool {
    let events = file.get(HOOKS).and_then(Item::as_table_like);
    events.is_some_and(|events| events.iter().any(|(_, groups)| !tables_in(groups).is_empty()))
}

/// Gives Recall's hook for an event the command `line`, unless the one that it has `is_as_good`.
pub fn set(
    file: &mut TomlFile,
    event: &str,
    matcher: Option<&str>,
    line: &str,
    timeout: u32,
    is_as_good: &dyn Fn(&str) -> bool,
) -> Result<()> {
    let events = file.table(HOOKS)?;
    if let Some(ours) = events.get_mut(event).and_then(our_hook) {
        if !command_of(ours).is_some_and(is_as_good) {
            ours.insert("command", toml_edit::value(line));
        }
        return Ok(());
    }

    let mut hook = Table::new();
    hook.insert("type", toml_edit::value("command"));
    hook.insert("command", toml_edit::value(line));
    hook.insert("timeout", toml_edit::value(i64::from(timeout)));
    let mut group = Table::new();
    if let Some(matcher) = matcher {
        group.insert("matcher", toml_edit::value(matcher));
    }
    group.insert(HOOKS, Item::ArrayOfTables(ArrayOfTables::from_iter([hook])));

    match events.get_mut(event) {
        Some(Item::ArrayOfTables(groups)) => groups.push(group),
        Some(Item::Value(Value::Array(groups))) => groups.push(inline(group)),
        _ => drop(events.insert(event, Item::ArrayOfTables(ArrayOfTables::from_iter([group])))),
    }
    Ok(())
}

/// A group or an event goes too, but only if it was this removal that emptied it.
pub fn remove_ours(file: &mut TomlFile) -> Result<()> {
    let events = file.table(HOOKS)?;
    let mut emptied = Vec::new();
    for (event, groups) in events.iter_mut() {
        let stays =
            retain(groups, |group| group.get_mut(HOOKS).is_none_or(|hooks| retain(hooks, |hook| !is_ours(hook))));
        if !stays {
            emptied.push(event.get().to_owned());
        }
    }
    for event in emptied {
        events.remove(&event);
    }
    Ok(())
}

/// Keeps the tables of a list that pass. Returns false if that emptied it.
fn retain(list: &mut Item, passes: impl FnMut(&mut dyn TableLike) -> bool) -> bool {
    let verdicts: Vec<bool> = tables_in_mut(list).into_iter().map(passes).collect();
    let mut in_order = verdicts.iter().copied();
    match list {
        Item::ArrayOfTables(tables) => tables.retain(|_| in_order.next().unwrap_or(true)),
        Item::Value(Value::Array(values)) => {
            values.retain(|value| !value.is_inline_table() || in_order.next().unwrap_or(true));
        }
        _ => {}
    }
    verdicts.is_empty() || verdicts.contains(&true)
}

fn our_hook(groups: &mut Item) -> Option<&mut dyn TableLike> {
    let lists = tables_in_mut(groups).into_iter().filter_map(|group| group.get_mut(HOOKS));
    lists.flat_map(tables_in_mut).find(|hook| is_ours(*hook))
}

fn is_ours(hook: &dyn TableLike) -> bool {
    command_of(hook).is_some_and(is_our_command)
}

fn command_of(hook: &dyn TableLike) -> Option<&str> {
    hook.get("command")?.as_str()
}

fn inline(mut group: Table) -> InlineTable {
    for (_, item) in group.iter_mut() {
        item.make_value();
    }
    group.into_inline_table()
}

/// A list of tables may be written with headings, or on one line.
fn tables_in(list: &Item) -> Vec<&dyn TableLike> {
    match list {
        Item::ArrayOfTables(tables) => tables.iter().map(|table| table as &dyn TableLike).collect(),
        Item::Value(Value::Array(values)) => {
            values.iter().filter_map(Value::as_inline_table).map(|table| table as &dyn TableLike).collect()
        }
        _ => Vec::new(),
    }
}

fn tables_in_mut(list: &mut Item) -> Vec<&mut dyn TableLike> {
    match list {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as &mut dyn TableLike).collect(),
        Item::Value(Value::Array(values)) => {
            values.iter_mut().filter_map(Value::as_inline_table_mut).map(|table| table as &mut dyn TableLike).collect()
        }
        _ => Vec::new(),
    }
}
