//! Each fast path of the general engine on rules of its shape, against the reference. The grids are
//! large enough for a path to be chosen on its merits, and few lanes may fall back on bytecode.

use std::time::Duration;

use super::compare::Job;
use super::sample::Way;
use crate::check::check_without_lints;
use crate::engine::{FastPaths, Options, PlanChoice, Stats, Tuning};
use crate::eval::Thresholds;
use crate::luck::Luck;
use crate::plan::Method;

const ALL_EDGES: &[&str] = &["", "edges wrap", "edges low"];
const BOUNDED: &[&str] = &["", "edges low"];
/// Around the sizes of a block and of two.
const WIDTHS: [usize; 6] = [17, 62, 63, 64, 65, 129];

const DIGITS: &str = "read grid of digits as h\ncell low = 0..3\ncell mid = 4..7\ncell high = 8..9";

/// Runs the rules under each `edges` and in every way, and gives the stats of `auto` as users get it.
fn agree(head: &str, rules: &str, edges: &[&str], make_input: impl Fn(&Luck) -> String) -> Stats {
    let (luck, mut stats) = (Luck::new(rules.len() as u64), Stats::default());
    for edges in edges {
        let text = format!("{head}\n{edges}\n{rules}");
        let checked = check_without_lints(&text);
        let program =
            &checked.program.unwrap_or_else(|| panic!("{text}\n{:?}", checked.diagnostics));
        let input = make_input(&luck);
        let job = Job::new(program, input.clone(), Options::default());
        let wanted = job.reference_within(Duration::MAX).unwrap();
        assert_eq!(wanted.error, None, "{text}");
        let kernels = FastPaths::AUTOMATON | FastPaths::BIT_SLICES;
        let tuning = Tuning { fast_paths: FastPaths::all() - kernels, ..Tuning::default() };
        let plain = Way { plan: PlanChoice::Auto, tuning, threads: 1, step_by_step: true };
        let compare =
            |way| job.compare(way, &wanted).unwrap_or_else(|why| panic!("{text}\n{input}{why}"));
        stats += compare(plain);
        Way::some(&luck)
            .into_iter()
            .filter(|way| way.step_by_step)
            .for_each(|way| _ = compare(way));
        let tuning = Tuning { thresholds: Thresholds::LOWEST, ..Tuning::default() };
        let whole = Way { plan: PlanChoice::Bytecode, tuning, threads: 1, step_by_step: false };
        stats.walked_steps += compare(whole).walked_steps;
    }
    stats
}

fn digits(luck: &Luck) -> String {
    let cols = luck.pick(&WIDTHS);
    let row = |_| (0..cols).map(|_| luck.below(10).to_string()).collect::<String>() + "\n";
    (0..(700 / cols).max(8) & !1).map(row).collect()
}

fn stays_fast(edges: &[&str], rules: &str) -> Stats {
    let stats = agree(DIGITS, rules, edges, digits);
    assert!(stats.fallback_cells * 20 <= stats.cells, "{rules}\n{stats:?}");
    stats
}

#[test]
fn busy_passes() {
    stays_fast(&["", "edges wrap"], "rule _ -> h = h % 4 + sum(h // 4 in cross)\nstop after 12");
    stays_fast(
        &["", "edges wrap"],
        "field t = h / 3\nrule _ -> t += 0.2 * (sum(t in cross) - 4 * t)\nstop after 12\nprint sum(t), max(t)",
    );
}

#[test]
fn rules_that_count() {
    let rules = "var n = 0\nvar x = 0.0\n\
        rule low -> mid, n += 1, x += 0.1 * h when count(high in star) > 1\n\
        rule mid -> x -= 1 / (h + 3), n -= h, x += 1e9 when h == 5\n\
        rule mid -> high, n += col when any(high in cross)\n\
        every step { print n, x }\nstop after 8";
    stays_fast(ALL_EDGES, rules);
}

#[test]
fn integers_of_every_width() {
    for size in [3_i64, 30, 3600, 7000, 238_609_000, 400_000_000] {
        let quotients = [3, 7, 641, 32_767, 40_000, 1_000_000_007]
            .map(|by| format!("print sum(n // {by}), sum((n - {size} * 4) % {by})\n"));
        let rule = "rule _ -> n = bit_xor(bit_or(n, h), bit_and(n at left, n at up))";
        let rules = format!("field n = h * {size} + col\n{rule}\nstop after 2\n");
        stays_fast(&["edges wrap"], &(rules + &quotients.concat()));
    }
}

#[test]
fn totals_of_floats_are_kept_exact() {
    let totals =
        "sum(x), mean(x where h > 4), mean(h), mean(h where low), sum(x ^ 2 + abs(x) ^ 0.5)";
    for rule in ["_ -> x = x / 3 - 0.1 * sum(x in cross)", "row == time and low -> mid, x = -x / 7"]
    {
        let first = "field x = (random() - 0.5) * 10.0 ^ (h * h - 40)";
        let rules = format!("{first}\nrule {rule}\nevery step {{ print {totals} }}\nstop after 6");
        stays_fast(&["", "edges wrap"], &rules);
    }
}

#[test]
fn distances_are_relaxed() {
    for (first, step) in [("0", "h"), ("0.0", "h / 2")] {
        let rules = format!(
            "field d = if h == 9 then {first} else inf\n\
             rule not low -> d = min(d, min(d + {step} in star), min(d in knight) + 7)\nstop after 6\nprint max(d)"
        );
        agree(DIGITS, &rules, &["", "edges wrap"], digits);
    }
}

#[test]
fn fields_widen_as_their_values_grow() {
    let rules =
        "field n = 1\nrule not low -> n = n * (h - 40)\nstop after 11\nprint sum(n // 99), min(n)";
    agree(DIGITS, rules, ALL_EDGES, digits);
    // Only many values that do not fit are worth new code.
    let stats = agree(DIGITS, rules, &[""], |luck| digits(luck).repeat(4));
    assert!(stats.fallback_cells * 20 <= stats.cells, "{stats:?}");
}

#[test]
fn draws_alone_and_shared() {
    let rules = "rule low -> mid with chance 0.3\nrule mid -> high with chance 0.1\nrule high -> low, h = pick(1, 2) with chance h / 10";
    stays_fast(ALL_EDGES, &format!("{rules}\nstop after 6"));
}

#[test]
fn a_front_with_timers_is_followed_cell_by_cell() {
    let rules = "cell fire\ncell ash\nstart [3, 3] -> fire\nrule fire -> ash after 3\n\
                 rule mid or high -> fire when any(fire in up + left + offsets((0, -3)))\nstop after 30";
    let stats = stays_fast(ALL_EDGES, rules);
    assert!(stats.passes(Method::SimdFrontier) + stats.passes(Method::ActiveList) > 0);
}

#[test]
fn paths_are_asked_anew_in_each_step() {
    let open = "let open = not low and row * cols + col != time * 7 and h != key";
    let sets =
        "set key = time % 10\nset total += count(reached(from: h == key - 1, through: open))";
    let far = "let far = distance(from: col == time, through: open, via: star)\nevery step { print max(far where far < inf) }";
    for rules in
        ["", "rule mid -> h = (h + 1) % 10 when time % 5 == 0", "rule mid -> low when h == key"]
    {
        let file = format!(
            "var key = 0\nvar total = 0\n{open}\n{sets}\n{far}\n{rules}\nstop after 12\nprint total"
        );
        agree(DIGITS, &file, &["", "", "edges low"], digits);
    }
}

#[test]
fn a_kind_that_is_tested_late_hides_no_error() {
    for rules in [
        "rule 9 // h > 1 -> low when mid",
        "rule _ -> low when 9 // h > 1 and mid",
        "phase in turn { rule 9 // h > 1 and mid -> low }",
        "phase in turn { rule 9 // h > 1 or low -> h = 5 }",
    ] {
        let program = &check_without_lints(&format!("{DIGITS}\n{rules}")).program.unwrap();
        let luck = Luck::new(0);
        let job = Job::new(program, digits(&luck), Options::default());
        let wanted = job.reference_within(Duration::MAX).unwrap();
        assert!(wanted.error.is_some(), "{rules}");
        for way in (0..8).flat_map(|_| Way::some(&luck)) {
            job.compare(way, &wanted).unwrap_or_else(|why| panic!("{rules}\n{why}"));
        }
    }
}

#[test]
fn moves() {
    let rules = "phase { rule high -> move right into low }\nphase { rule mid -> move pick(up, down, left) into low alone }";
    stays_fast(ALL_EDGES, &format!("{rules}\nstop after 5"));
}

#[test]
fn a_walker_is_moved_by_itself() {
    let ant = "cell ant\nfield d = up carried\nstart [4, 4] -> ant\nlet next = if h > 4 then turn_left(d) else turn_right(d)";
    let stats = stays_fast(
        ALL_EDGES,
        &format!("{ant}\nrule ant -> d = next, h = 9 - h, move next into _\nstop after 60"),
    );
    assert!(stats.passes(Method::ActiveList) > 3 * 30, "{stats:?}");
}

#[test]
fn walkers_make_whole_steps() {
    let head =
        "cell ant\nfield d = up carried\nstart [4, 4] -> ant\nstart [6, 9] -> ant\nvar turns = 0";
    let files = [
        "phase { rule ant -> d = turn_left(d), h = 9 - h when h > 4\nrule ant -> d = turn_right(d), h += 1\nset turns += count(ant and d == up) }\n\
         phase { rule ant -> move d into not ant alone }\nstop when sum(h) > 9999\nstop after 90\nprint turns",
        "rule ant -> move pick(up, left, down, right) into low or mid alone with chance 0.9\nrule low -> mid after 3 when count(ant in star) == 1\n\
         stop when any(ant and edge)\nstop after 90",
        "phase { set turns += 1 }\nphase until stable { rule ant -> move (if turns % 7 < 3 then right else down) into not high alone }\n\
         phase when turns % 2 == 0 { rule high -> low when ant at up or ant at (0, -1) }\nstop when turns == 70",
    ];
    for (rules, edges) in files.into_iter().zip([ALL_EDGES, ALL_EDGES, BOUNDED]) {
        let stats = agree(DIGITS, &format!("{head}\n{rules}"), edges, digits);
        assert!(stats.walked_steps > 0, "{rules}\n{stats:?}");
    }
    let langton = "fill grid[1, 1]\nedges grow ground\ncell ground\ncell ant\nfield black = false\nfield d = up carried\nstart _ -> ant\n\
        let next = if black then turn_left(d) else turn_right(d)\n\
        rule ant -> black = not black, d = next, move next into ground\nstop after 95";
    agree(langton, "", &[""], |_| String::new());
}

#[test]
fn a_walker_that_looks_ahead_makes_whole_steps() {
    let rules = "cell guard\nfield d = up carried\nstart [4, 4] -> guard\n\
        rule guard -> d = turn_right(d) when high at d\nrule guard -> h = 9 - h, move d into _\nstop after 90";
    let stats = agree(DIGITS, rules, &["edges wrap"], digits);
    assert!(stats.walked_steps > 0, "{stats:?}");
}

#[test]
fn a_cell_that_awaits_a_walker_is_woken_when_it_comes() {
    let head = "cell robot\nfield pushed = false carried\nstart [4, 4] -> robot\nvar way = up\n\
        phase { set way = if time % 7 < 3 then right else if time % 7 < 5 then down else turn_left(way) }";
    for rules in [
        "phase { rule _ -> pushed = robot }\n\
         phase until stable { rule high -> pushed = true when pushed at reverse(way) }\n\
         phase until stable { rule pushed -> pushed = false, move way into low or mid }",
        "phase { rule mid -> high when robot at reverse(way)\nrule high -> mid when robot at way }\n\
         phase { rule robot -> move way into _ }",
    ] {
        let rules = format!("{head}\n{rules}\nstop after 90");
        let stats = agree(DIGITS, &rules, &["", "edges wrap"], digits);
        assert!(stats.walked_steps > 0, "{rules}\n{stats:?}");
    }
}

#[test]
fn a_direction_of_the_whole_grid_changes() {
    let rules = "var way = up\nvar found = 0\nset found += count(low and (mid and high at way) at way)\n\
        set way = if time == 4 then up_right else turn_right(way)\n\
        rule mid -> move way into low\nstop after 9\nprint found";
    agree(DIGITS, rules, &["", "edges wrap"], digits);
}

#[test]
fn powers_and_quotients_are_looked_up() {
    stays_fast(
        &["edges wrap"],
        "rule _ -> h = 110 // 2 ^ (4 * h at left + h) % 7 + 9 % (h + 1)\nstop after 4",
    );
}

#[test]
fn point_lists() {
    let head = "origin 1\nread n\nfill grid[7, 9]\ncell ground\ncell stone\nfield h = 0\nfield seen = false";
    let lines = |luck: &Luck| {
        let line = |_| {
            let values = [1 + luck.below(7), 1 + luck.below(9), luck.pick(&[0, 7, 300, 1 << 30])];
            let (gap, end) = (luck.pick(&[" ", " ", " ", " ", "  "]), ["\n", "\n", " \n", "\r\n"]);
            values.map(|value| value.to_string()).join(gap) + luck.pick(&end)
        };
        format!("7\n{}", (0..49).map(line).collect::<String>())
    };
    let lists = [
        "repeat 49 {\nread y, x, v\nstart [y, x] -> stone, h = v, seen = true\n}",
        "repeat 40 {\nread y, x, v\nstart [n, x] -> h = y\n}\nrepeat until end {\nread a, b, c\nstart [a, b] -> stone\n}",
    ];
    for list in lists {
        let prints = "print grid of h\nprint count(seen), regions(stone)";
        agree(head, &format!("{list}\n{prints}"), &["", "edges wrap"], lines);
    }
}

#[test]
fn prefix_sums() {
    let rules = "rule low -> mid when count(mid in box(4)) > 30\nrule mid -> low when count(not low in disc(5)) > 50\nstop after 2";
    stays_fast(ALL_EDGES, rules);
    stays_fast(&["", "edges wrap"], "rule [0, _] -> h = sum(h in box(17)) % 10\nstop after 2");
    for range in ["disc(6)", "box(4) where not high"] {
        let rules =
            format!("field m = 0.0\nrule mid -> m = mean(h in {range}), h = 9 - h\nstop after 3");
        stays_fast(ALL_EDGES, &rules);
    }
}

#[test]
fn a_cell_is_awake_for_an_error_that_only_time_holds_back() {
    for test in ["sin(time) * count(h > 9 in cross) / h > 0", "9 // h > 99", "age // h > 99"] {
        let text =
            format!("{DIGITS}\nrule low -> mid when time > 5 and {test} and h > 9\nstop after 9");
        let (program, luck) = (&check_without_lints(&text).program.unwrap(), Luck::new(0));
        let job = Job::new(program, digits(&luck), Options::default());
        let wanted = job.reference_within(Duration::MAX).unwrap();
        assert!(wanted.error.is_some(), "{text}");
        Way::some(&luck).into_iter().for_each(|way| _ = job.compare(way, &wanted).unwrap());
    }
}

#[test]
fn quiet_cells_wake_when_their_time_comes() {
    for test in [
        "when count(high in cross) >= 4 - time // 2",
        "when count(high in cross) > 2 or n == 7",
        "when sum(h * time in cross where high) > 50 - 9 * n",
        "when sum(n in cross where h + age > 12) > 9",
        "when min(h + time in right(2) where high) < 12 or n > 6 and h == 0",
        "when count(high in cross) > 2 or not (random() < 0.9)",
        "when count(high in cross) * time + h * (time // 7) > 2",
        "with chance count(high in star) / 16 + n // 7 / 4",
        "with chance if h > 2 then time // 6 / 4 else count(high in star) / (8 + time)",
    ] {
        let rules = format!("var n = 0\nset n += 1\nrule low -> mid {test}\nstop after 10");
        agree(DIGITS, &rules, &[""], digits);
    }
}

#[test]
fn an_error_comes_out_of_a_quiet_cell_or_a_formula() {
    for rule in [
        "low -> mid when count(h > 9 in cross) / (6 - time) > 0",
        "low -> mid when x * 1e299 * 10.0 ^ time * count(h > 9 in cross) > 0",
        "low -> mid when time ^ 15 * h * count(h > 9 in cross) > 0",
        "low -> mid when count(h > 9 in cross) * time / x > 0",
        "low -> mid with chance (1 - time / 5) ^ count(h > 9 in cross) - 1 + 2 * (time // 8)",
        "_ -> x = min(1.0, x * 1e300 * 1e300 + x)",
        "_ -> x = 2 * max(0.0, 1 - x * 1e300 * 1e300)",
        "_ -> x = max(0.0, sqrt(x - 5) + 1) + 1",
        "_ -> x = (x - 5) ^ 0.5",
        "_ -> x = (x * 1e200) ^ 2",
        "_ -> h = bit_xor(h - 3, col)",
        "_ -> x = 1 + min(9.0, 3 / (x - 4))",
    ] {
        let text = format!("{DIGITS}\nfield x = h * 1.0\nrule {rule}\nstop after 20");
        let (program, luck) = (&check_without_lints(&text).program.unwrap(), Luck::new(0));
        let job = Job::new(program, digits(&luck), Options::default());
        let wanted = job.reference_within(Duration::MAX).unwrap();
        assert!(wanted.error.is_some(), "{text}");
        Way::some(&luck).into_iter().for_each(|way| _ = job.compare(way, &wanted).unwrap());
    }
}

/// Operands come again, so that some parts of the formula have to be kept.
fn formula(luck: &Luck, depth: usize, parts: &mut Vec<String>) -> String {
    if depth == 0 || luck.below(8) == 0 {
        return parts[luck.below(parts.len())].clone();
    }
    let [a, b] = [0, 1].map(|_| formula(luck, depth - 1, parts));
    let part = match luck.below(11) {
        0..3 => format!("({a} + {b})"),
        3 | 4 => format!("({a} - {b})"),
        5 => format!("({a} * {b})"),
        6 => format!("({a} / {})", luck.pick(&["4", "3", "0.125", "(x + 20)"])),
        7 => format!("{}({a}, {b})", luck.pick(&["min", "max"])),
        8 => format!("(sqrt(abs({a})) - 0.3 * x)"),
        9 => format!("(if h > 4 then {a} else {b})"),
        _ => format!("({a} / (1 + abs({b})))"),
    };
    parts.extend((depth < 3).then(|| part.clone()));
    part
}

#[test]
fn formulas_of_floats() {
    let luck = Luck::new(1);
    for _ in 0..12 {
        let mut parts = ["x", "y", "my x", "my y", "0.7", "(0.1 * time)"].map(String::from).into();
        let [flow, drift] = [4, 2].map(|depth| formula(&luck, depth, &mut parts));
        let rules = format!(
            "field x = h / 7\nfield y = random()\n\
             rule _ -> x = max(-9.0, min(9.0, sum({flow} + 0 * x in cross))), \
             y = 0.1 * sum(y in star) + min(1.0, abs(mean({drift} + x in star)))\nstop after 3"
        );
        stays_fast(&[luck.pick(&["", "edges wrap"])], &rules);
    }
}

#[test]
fn a_front_is_followed_whatever_else_its_rule_reads() {
    let head =
        "fill grid[500, 20]\ncell open\ncell fire\nstart [50, 9] -> fire\nvar n = 0\nset n += 1";
    for rule in [
        "open -> fire when any(fire in cross) with chance 1 - count(fire) / 9999",
        "open -> fire when abs(row - 50) < n and any(fire in cross)",
        "open -> fire when time % 2 == 0 and any(fire in cross)",
        "open -> fire with chance (0.6 + 0.4 * sin(time)) * count(fire in star) / 8",
        "open -> fire with chance if any(fire in cross) then n % 3 / 2 else 0",
        "open -> fire with chance 1 - (0.8 + 0.1 * sin(time)) ^ count(fire in star)",
        "open -> fire with chance 1 - (1 - col / (20 + n)) ^ count(fire in star)",
        "open -> fire with chance 1 - exp(-count(fire in star) / (2 + time % 5))",
        "open -> fire with chance abs(sin(n)) * count(fire in star) / count(_ in star)",
        "open -> fire when count(fire in cross) >= 1 + time % 2",
        "open -> fire with chance 1 - product(0.8 + 0.1 * sin(time + col) in star where fire)",
        "open -> fire when any(fire and age >= 2 in cross)",
        "open -> fire when count(fire in star where age != 2) is 1..2",
        "open -> fire when random() < 0.1 * count(fire in star)",
    ] {
        let stats = agree(head, &format!("rule {rule}\nstop after 40"), &[""], |_| String::new());
        assert!(stats.cells < 40 * 10_000 / 2, "{rule}\n{stats:?}");
    }
}

#[test]
fn swept_rays() {
    let seen = "count(high in star(inf) blocked by not low)";
    stays_fast(
        BOUNDED,
        &format!(
            "rule mid -> high when {seen} == 2\nrule high -> mid when {seen} > 3\nstop after 3\nprint count(any(high in here + left(inf)))"
        ),
    );
}

#[test]
fn rays_that_are_written_out() {
    stays_fast(
        &["", "edges wrap"],
        "rule _ -> h = size(cross(inf) blocked by h >= my h) % 7\nstop after 2",
    );
    stays_fast(
        &["", "edges wrap"],
        "rule mid -> high when all(h < my h in left(inf)) or not any(h > my h in up(inf))\nstop after 2",
    );
}

#[test]
fn totals_follow_the_changes() {
    let prints = "every step { print count(mid), sum(h), min(h where high), mean(h where not low), all(h < 20), list(h where h > 13) }";
    stays_fast(
        ALL_EDGES,
        &format!(
            "rule high -> h += 1 when row == time\nrule mid -> low when col == time\nstop after 9\n{prints}"
        ),
    );
}

#[test]
fn regions_that_grow() {
    let prints = "every step { print regions(low), max(size(region(low))), count(high and count(high in region(not mid, via: star)) > 9) }";
    stays_fast(
        ALL_EDGES,
        &format!("rule mid -> low when (row + col * 7) % 31 == time\nstop after 9\n{prints}"),
    );
}

#[test]
fn regions_that_shrink() {
    let prints = "every step { print regions(mid), regions(not low, via: star) }";
    stays_fast(
        ALL_EDGES,
        &format!("rule mid -> low when (row * 13 + col) % 97 == time\nstop after 20\n{prints}"),
    );
}

#[test]
fn regions_whose_links_are_tested() {
    let rules = "range patch = region(_, via: cross where abs(h - my h) is 1..2)\nrule _ -> h = sum(h in patch) // size(patch)\nstop after 3\n\
                 print regions(kind == my kind, via: hex(odd)), sum(label(patch) where first(patch))";
    stays_fast(&["", "edges wrap"], rules);
}

#[test]
fn distances_by_bfs_buckets_and_a_heap() {
    for path in [
        "through: not high",
        "cost: h",
        "via: star, cost: h * dist",
        "via: knight, cost: h * 1000",
        "through: h <= my h + 4",
    ] {
        let rules = format!(
            "let d = distance(from: [1, 1], {path})\nstop after 0\nprint d[5, 9]\nprint grid of d"
        );
        stays_fast(&["", "edges wrap"], &rules);
    }
}

#[test]
fn reached_is_extended_in_place() {
    let melts = "rule not low -> low when count(air in cross) >= 1 + int(high)\nstop after 9\nprint count(air)";
    stays_fast(&["edges low"], &format!("let air = reached(from: outside, through: low)\n{melts}"));
    stays_fast(
        ALL_EDGES,
        &format!("let air = reached(from: [2, 2], through: low, via: star)\n{melts}"),
    );
}

#[test]
fn no_path_leads_past_the_border() {
    let paths = "let air = reached(from: low, through: not high)\n\
                 let far = distance(from: h == 0, through: not high)\n\
                 let dear = distance(from: h == 0, cost: h / 2)";
    for query in [
        "count(air in star)",
        "count(not air in star)",
        "count(far == inf in cross)",
        "count(far < 3 in star)",
        "min(9, min(far in cross))",
        "int(min(dear in cross) > 2)",
    ] {
        stays_fast(ALL_EDGES, &format!("{paths}\nrule mid -> h = {query}\nstop after 3"));
    }
}

#[test]
fn a_wide_range_visits_the_few_cells_that_pass_its_test() {
    for range in ["box(cols)", "diamond(9)", "disc(11.5)"] {
        let rules = format!(
            "range others = {range} where high and h == 9\nfield far = 0.0\n\
             rule high -> h = 8 + count(_ in others where col > my col) % 2, far = sum(dist in others)\n\
             stop after 3\nprint sum(far)"
        );
        agree(DIGITS, &rules, &[""], |luck| {
            let row = |_| (0..14).map(|_| luck.below(10).to_string()).collect::<String>() + "\n";
            (0..12).map(row).collect()
        });
    }
}

#[test]
fn an_edited_iceberg_keeps_its_fast_paths() {
    let iceberg = include_str!("../../../rules/iceberg.rules");
    let edited = iceberg
        .replace("sea in cross", "sea in star")
        .replace("regions(ice) >= 2", "regions(ice) >= 3");
    assert_eq!(edited.matches("in star").chain(edited.matches(">= 3")).count(), 2);
    let heights = |luck: &Luck| {
        let row = |_| (0..70).map(|_| format!("{} ", 4 + luck.below(7))).collect::<String>() + "\n";
        format!("20 70\n{}", (0..20).map(row).collect::<String>())
    };
    let stats = agree(&edited, "", &[""], heights);
    assert!(stats.steps > 3);
    assert_eq!(stats.fallback_cells, 0);
}

#[test]
fn long_rows_of_floats_get_a_wider_halo() {
    let rules = "field t = h / 3\nrule _ -> t += 0.2 * (sum(t in cross) - 4 * t)\nstop after 3";
    let long_rows = |luck: &Luck| {
        let row = |_| (0..256).map(|_| luck.below(10).to_string()).collect::<String>() + "\n";
        (0..3).map(row).collect()
    };
    assert_eq!(agree(DIGITS, rules, &["", "edges wrap"], long_rows).fallback_cells, 0);
}

#[test]
fn a_negative_cost_is_an_error_though_no_search_needs_it() {
    for cost in ["-1", "h - 5", "h - 5.0", "my h - h"] {
        let text = format!("{DIGITS}\nprint distance(from: _, cost: {cost})[0, 0]");
        let (program, luck) = (&check_without_lints(&text).program.unwrap(), Luck::new(0));
        let job = Job::new(program, digits(&luck), Options::default());
        let wanted = job.reference_within(Duration::MAX).unwrap();
        assert!(wanted.error.as_ref().is_some_and(|error| error.message.contains("below 0")));
        Way::some(&luck).into_iter().for_each(|way| _ = job.compare(way, &wanted).unwrap());
    }
}
