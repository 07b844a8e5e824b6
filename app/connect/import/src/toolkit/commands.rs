//! Actions that run programs, with their rollbacks.
//!
//! Nothing says which rollback belongs to which action. So they all become one fault, which like Chaos Toolkit runs
//! every action and later every rollback, and none of them carries over unless all do.

use serde_json::Value;
use shakedown_definitions::{Command, Fault, FaultKind};

use super::Activity;
use crate::draft::{self, Draft};
use crate::node::{Read, text_of};
use crate::secrets;

const LOAD_TOOLS: [&str; 10] =
    ["ab", "artillery", "gatling", "hey", "jmeter", "k6", "locust", "siege", "vegeta", "wrk"];

/// Unless `is_undo_whole`, some rollback of another sort was left out.
pub fn read(mut actions: Vec<&Activity<'_>>, rollbacks: Vec<&Activity<'_>>, is_undo_whole: bool, draft: &mut Draft) {
    actions.retain(|action| action.node.attempt(|_| check_is_fault(action)).is_some());
    let commands = |all: &[&Activity<'_>]| all.iter().map(|it| it.node.attempt(|_| command(it))).collect::<Vec<_>>();
    let (inject, undo) = (commands(&actions), commands(&rollbacks));
    let readable = actions.iter().zip(&inject).chain(rollbacks.iter().zip(&undo)).filter(|(_, it)| it.is_some());
    let readable: Vec<&Activity<'_>> = readable.map(|(activity, _)| *activity).collect();
    let why = match (actions.first(), actions.last(), Option::from_iter(inject), Option::from_iter(undo)) {
        (None, ..) => "it takes back nothing that carries over",
        _ if rollbacks.is_empty() => "no rollback runs a program that would take it back",
        _ if !is_undo_whole => "a rollback that may be needed to take it back is left out",
        (Some(first), Some(last), Some(inject), Some(undo)) => {
            let mut fault = Fault {
                inject: joined(inject, false),
                undo: joined(undo, true),
                ..draft::fault(FaultKind::Command, None)
            };
            let added = first.node.attempt(|node| {
                last.time(&mut fault)?;
                draft.check(node, std::slice::from_ref(&fault))?;
                node.note("it now runs where the new file lies; check that undo is safe to repeat, and add confirm");
                first.add(draft, |draft| {
                    draft.push(node, &first.name, fault);
                    Ok(())
                })
            });
            if added.is_some() {
                return;
            }
            "the programs carry over together or not at all"
        }
        _ => "the programs carry over together or not at all",
    };
    readable.iter().for_each(|activity| activity.node.leave_out(why));
}

fn check_is_fault(action: &Activity<'_>) -> Read<()> {
    let path = action.provider.need("path")?.text()?;
    let program = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_load = LOAD_TOOLS.contains(&program);
    action.node.require(!is_load, &format!("{program} is a load tool, whose job the [workload] does"))?;
    let is_beside = action.node.read("background", |flag| flag.flag())? == Some(true);
    action.node.require(!is_beside, "it runs in the background, and a fault's command must return")
}

fn command(activity: &Activity<'_>) -> Read<Command> {
    let (path, arguments) = (activity.provider.need("path")?, activity.provider.get("arguments"));
    let program = path.text()?;
    path.require(!program.starts_with('~'), "its path depends on the user: write it out")?;
    let words = match arguments.as_ref().map(|arguments| arguments.whole()).transpose()? {
        // Chaos Toolkit hands such a line to a shell.
        Some(Value::String(line)) if line.contains(|it: char| "|&;<>()$`*?[]{}~#\n".contains(it)) => {
            let words = Command::of(["sh", "-c", &format!("{} {line}", Command::of([program]))]);
            return screened(activity, words);
        }
        Some(Value::String(line)) => Command::parse(&line).map(|command| command.0),
        Some(Value::Array(items)) => items.iter().filter(|item| is_word(item)).map(word).collect(),
        Some(_) => None,
        None => Some(Vec::new()),
    };
    let words = words.ok_or_else(|| activity.arguments().refuse("they cannot be split into words"))?;
    screened(activity, Command::of([program].into_iter().chain(words)))
}

fn screened(activity: &Activity<'_>, command: Command) -> Read<Command> {
    secrets::screen(&activity.arguments(), &command.0.join(" ")).map(|()| command)
}

fn is_word(item: &Value) -> bool {
    !item.is_null() && item != ""
}

/// As Python writes it.
fn word(item: &Value) -> Option<String> {
    item.as_bool().map(|flag| if flag { "True" } else { "False" }.to_owned()).or_else(|| text_of(item))
}

/// One command that runs all of `commands`, and fails if any does. Unless it `goes_on`, it stops there.
fn joined(mut commands: Vec<Command>, goes_on: bool) -> Command {
    if commands.len() == 1 {
        return commands.remove(0);
    }
    let lines: Vec<String> = commands.iter().map(Command::to_string).collect();
    let script = if goes_on {
        format!("failed=0; {} || failed=1; exit $failed", lines.join(" || failed=1; "))
    } else {
        lines.join(" && ")
    };
    Command::of(["sh", "-c", &script])
}
