//! The hooks in an agent's JSON settings. Each event has a list of groups, and each group a list of hooks:
//! `{"hooks": {"<event>": [{"hooks": [{"command": "…"}]}]}}`.

use std::collections::BTreeSet;

use recall_agents::HookPosition;
use recall_config::HOME_FLAG;
use serde_json::{Map, Value};

use super::{binaries::HOOK, json_file::JsonFile};

pub fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(is_our_command)
}

pub fn is_our_command(command: &str) -> bool {
    command.contains(HOOK) && command.contains(HOME_FLAG)
}

/// Recall's first hook among the groups of one event.
pub fn our_hook(groups: &mut [Value]) -> Option<&mut Value> {
    groups.iter_mut().filter_map(hooks_in_mut).flatten().find(|hook| is_ours(hook))
}

pub fn our_position(settings: &Map<String, Value>, event: &str, is_in_toml: bool) -> Option<HookPosition> {
    let groups = settings.get("hooks")?.get(event)?.as_array()?;
    groups.iter().enumerate().find_map(|(index, group)| {
        let hook = hooks_in(group)?.iter().position(is_ours)?;
        Some(HookPosition { is_in_toml, group: index, hook })
    })
}

/// Each different command of Recall's, whatever its event.
pub fn our_commands(settings: &Map<String, Value>) -> BTreeSet<String> {
    let Some(events) = settings.get("hooks").and_then(Value::as_object) else { return BTreeSet::new() };
    let groups = events.values().filter_map(Value::as_array).flatten();
    let hooks = groups.filter_map(hooks_in).flatten();
    hooks.filter(|hook| is_ours(hook)).filter_map(|hook| hook["command"].as_str()).map(str::to_owned).collect()
}

/// A group, an event or `hooks` itself goes too, but only if it was this removal that emptied it.
pub fn remove_hooks(file: &mut JsonFile, is_unwanted: &dyn Fn(&Value) -> bool) {
    let Some(events) = file.object.get_mut("hooks").and_then(Value::as_object_mut) else { return };
    if events.is_empty() {
        return;
    }
    events.retain(|_event, groups| prune_event(groups, is_unwanted));
    if events.is_empty() {
        file.object.shift_remove("hooks");
    }
}

/// Returns whether the event stays.
fn prune_event(groups: &mut Value, is_unwanted: &dyn Fn(&Value) -> bool) -> bool {
    let Some(groups) = groups.as_array_mut() else { return true };
    let was_empty = groups.is_empty();
    groups.retain_mut(|group| prune_group(group, is_unwanted));
    was_empty || !groups.is_empty()
}

/// Returns whether the group stays.
fn prune_group(group: &mut Value, is_unwanted: &dyn Fn(&Value) -> bool) -> bool {
    let Some(hooks) = hooks_in_mut(group) else { return true };
    let was_empty = hooks.is_empty();
    hooks.retain(|hook| !is_unwanted(hook));
    was_empty || !hooks.is_empty()
}

fn hooks_in(group: &Value) -> Option<&Vec<Value>> {
    group.get("hooks")?.as_array()
}

fn hooks_in_mut(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut("hooks")?.as_array_mut()
}
