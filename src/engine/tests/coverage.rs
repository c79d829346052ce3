//! Checks that the random files reach the whole language.

use std::collections::BTreeSet;
use std::fmt::Debug;

use super::generate::generate;
use crate::check::check_without_lints;
use crate::diagnostic::Class;
use crate::diagnostic::codes::rules::UNREACHABLE_RULE;
use crate::program::{Op, Program, Update};

const FILES: u64 = 1500;

/// The variants of each enum of the `Program`, and its optional parts.
const CONSTRUCTS: &str = "
    op: Literal Param Bound Var Time Idle Case Period PixelSize Size Kind IsKind Field Coordinate Edge Outside
    op: Age Offset Dist Random Pick And Or If Fallback Text Item My Cell List Regions First Label
    op: Distance Reached Local Marked Items Only Ranked Best Search Among
    for: Fold List Best Pick
    source: Spans List Subsets Assignments
    effect: Become BecomeAs Write Move Elsewhere
    target: Field Kind Var
    toward: Direction Offset
    order: AtOnce InTurn
    cover: Segment Position
    at: Direction Offset
    unary: Not Negate Abs Int Float Digit Floor Ceil Round Sqrt Exp Log Sin Cos Tan Atan TurnLeft
    unary: TurnRight Reverse Length Sorted Reversed Chance Direction Step BitCount Finite
    binary: Add Subtract Multiply Divide FloorDivide Remainder Power Min Max Atan2 Equal NotEqual
    binary: Less LessOrEqual Greater GreaterOrEqual Bit BitAnd BitOr BitXor Gcd Index
    around: Count Any All Sum Product Min Max Mean
    total: Count Any All Sum Product Min Max Mean
    range: Rays Box Diamond Disc Knight Hex Offsets Union Blocked Where Region
    field: Truth Int Float Char Direction
    edges: Nothing Wrap Kind Grow
    cases: One Counted Until UntilEnd
    setup: Read ReadList ReadGrid Fill FirstValue Start Repeat Require ReadTable On Set Assume FirstOfVar Choose
    stop: When After Stable Repeated
    print: Line Each Joined Grid
    has: 3d origin every carried set until-stable phase-when after chance move alone clock each-step";

fn variant(family: &str, value: &impl Debug) -> String {
    let name: String =
        format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect();
    format!("{family}: {name}")
}

fn constructs(program: &Program) -> Vec<String> {
    let actions = program.all_setup().map(|setup| variant("setup", &setup.action));
    let (graph, mut found) = (&program.graph, actions.collect::<Vec<_>>());
    for (_, node) in graph.nodes() {
        let construct = match &node.op {
            Op::Unary(op, _) => variant("unary", op),
            Op::Binary(op, ..) => variant("binary", op),
            Op::At(_, toward) => variant("at", toward),
            Op::Around { fold, .. } => variant("around", fold),
            Op::Total { fold, .. } => variant("total", fold),
            Op::For(query) => {
                found.extend(query.clauses.iter().map(|clause| variant("source", &clause.source)));
                variant("for", &query.gather)
            }
            op => variant("op", op),
        };
        found.push(construct);
        found.extend(node.op.range().map(|range| variant("range", &graph[range].range)));
    }
    found.extend([variant("edges", &program.edges), variant("cases", &program.cases)]);
    found.extend(program.fields.iter().map(|field| variant("field", &field.ty)));
    found.extend(program.stops.iter().map(|stop| variant("stop", &stop.test)));
    found.extend(program.prints.iter().map(|print| variant("print", &print.what)));
    let moves = || program.rules().filter_map(|rule| rule.movement());
    found.extend(moves().map(|movement| variant("toward", &movement.toward)));
    found.extend(program.phases.iter().map(|phase| variant("order", &phase.order)));
    for rule in program.rules().chain(program.starts()) {
        found.extend(rule.effects.iter().map(|effect| variant("effect", effect)));
        found.extend(rule.deliveries().map(|delivery| variant("target", &delivery.to)));
        found.extend(rule.cover.iter().map(|cover| variant("cover", cover)));
    }
    let parts = [
        ("3d", program.is_3d),
        ("origin", program.origin == 1),
        ("every", !program.everys.is_empty()),
        ("carried", program.fields.iter().any(|field| field.carried)),
        ("set", program.sets().next().is_some()),
        ("until-stable", program.phases.iter().any(|phase| phase.update == Update::UntilStable)),
        ("phase-when", program.phases.iter().any(|phase| phase.condition.is_some())),
        ("after", program.rules().any(|rule| rule.after.is_some())),
        ("chance", program.rules().any(|rule| rule.chance.is_some())),
        ("move", moves().any(|movement| !movement.alone)),
        ("alone", moves().any(|movement| movement.alone)),
        ("clock", program.clocked.is_some()),
        ("each-step", program.forks()),
    ];
    found.extend(parts.iter().filter(|part| part.1).map(|part| format!("has: {}", part.0)));
    found
}

#[test]
fn random_files_are_well_typed_and_reach_every_construct() {
    let (mut seen, mut refused) = (BTreeSet::new(), Vec::new());
    for seed in 0..FILES {
        let rules = generate(seed).rules();
        let checked = check_without_lints(&rules);
        seen.extend(checked.program.iter().flat_map(constructs));
        let mut errors =
            checked.diagnostics.iter().filter(|error| error.code.class != Class::Warning);
        // Whether earlier rules leave a rule any cells is not worth working out twice.
        if let Some(error) = errors.find(|error| error.code != UNREACHABLE_RULE) {
            let place = error.labels[0].span;
            let start = rules[..place.start].rfind('\n').map_or(0, |end| end + 1);
            let line = rules[start..].lines().next().unwrap_or_default();
            refused.push(format!(
                "seed {seed}: {}: `{}` in {line}",
                error.message,
                &rules[place.start..place.end]
            ));
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));

    let families = CONSTRUCTS.trim().lines().filter_map(|line| line.trim().split_once(": "));
    let wanted = families
        .flat_map(|(family, names)| names.split(' ').map(move |name| format!("{family}: {name}")));
    let wanted: BTreeSet<String> = wanted.collect();
    let differences: Vec<_> = wanted.symmetric_difference(&seen).collect();
    assert!(differences.is_empty(), "never written, or missing from the list: {differences:?}");
}
