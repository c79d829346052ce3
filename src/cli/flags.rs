//! Refuses flags that would have no effect, since whoever gave one expects another result.

use super::args::JobArgs;
use super::assignments::names;
use super::console::usage;
use crate::check::{declared, param_named};
use crate::diagnostic::{Result, quoted};
use crate::library::Plan;
use crate::program::{NodeId, Op, Program};

/// Refuses a value for a param that is used only in what `--steps` or `--field` is to replace.
pub(super) fn must_stay_in_use(
    program: &Program,
    args: &JobArgs,
    varied: &[(String, String)],
) -> Result<()> {
    let mut params = names("--set", &args.engine.set).chain(names("--vary", varied)).peekable();
    if params.peek().is_none() || args.steps.is_none() && args.grids.field.is_empty() {
        return Ok(());
    }
    let (mut kept, mut replaced) = (program.roots_besides_stops(), Vec::new());
    match args.steps {
        Some(_) => replaced.push((program.roots_of_stops(), "the file's stops", "--steps".into())),
        None => kept.extend(program.roots_of_stops()),
    }
    for (name, _) in &args.grids.field {
        let field = declared("field", name, program.fields.iter().map(|field| &*field.name))?;
        if let Some(at) = kept.iter().position(|&root| Some(root) == program.fields[field].first) {
            replaced.push((
                vec![kept.remove(at)],
                "a field's first values",
                format!("--field {name}"),
            ));
        }
    }
    let kept = program.graph.below(kept);
    for (flag, name) in params {
        let param = Op::Param(param_named(program, name)?);
        let is_among = |nodes: &[NodeId]| nodes.iter().any(|&node| program.graph[node].op == param);
        if !is_among(&kept)
            && let Some((_, what, by)) =
                replaced.iter().find(|(roots, ..)| is_among(&program.graph.below(roots.clone())))
        {
            let message = format!("{} steers only {what}, and `{by}` replaces them", quoted(name));
            return Err(usage(message, format!("drop `{by}`, or this `{flag}`")));
        }
    }
    Ok(())
}

/// `plan` makes no step, and only with an input does it set up a grid.
pub(super) fn must_suit_plan(args: &JobArgs, has_grid: bool) -> Result<()> {
    let (engine, grids) = (&args.engine, &args.grids);
    let for_a_run = [
        ("--plan", engine.plan != Plan::Auto),
        ("--without", !engine.without.is_empty()),
        ("--threads", engine.threads.is_some()),
        ("--max-steps", engine.max_steps.is_some()),
    ];
    if let Some((flag, _)) = for_a_run.iter().find(|flag| flag.1) {
        let message = format!("`{flag}` steers a run, and `plan` makes none");
        return Err(usage(message, "drop it, or see what a run does with `gridrule run --stats`"));
    }
    let for_a_grid = [
        ("--set", !engine.set.is_empty()),
        ("--seed", engine.seed.is_some()),
        ("--field", !grids.field.is_empty()),
        ("--table", !grids.table.is_empty()),
        ("--pad", grids.pad > 0),
    ];
    match for_a_grid.iter().find(|flag| flag.1 && !has_grid) {
        Some((flag, _)) => Err(usage(
            format!("without an input, `{flag}` changes nothing that `plan` says"),
            "drop it, or name an input",
        )),
        None => Ok(()),
    }
}
