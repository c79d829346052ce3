//! The public API, as an embedder sees it.

use std::fmt::Debug;
use std::time::Duration;

use gridrule::{Category, Error, Grid, Options, Plan, Position, Rules, Value};

const MELT: &str = "read rows, cols\nread grid[rows, cols] of numbers as height\nparam rate = 1\n\
    cell sea = 0\ncell ice = 1..\nrule ice -> sea, height = 0 when height <= rate\n\
    rule ice -> height -= rate\nprint time\n";

fn compiled(text: &str) -> Rules {
    Rules::compile(text).unwrap()
}

fn cells(grid: Result<Grid, Error>) -> Vec<Value> {
    grid.unwrap().cells().collect()
}

#[track_caller]
fn assert_fails(result: Result<impl Debug, Error>, category: Category, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.diagnostics()[0].category(), category, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn a_text_and_a_grid_from_memory_run_alike_on_every_plan() {
    let (rules, grid) = (compiled(MELT), Grid::new(&[2, 2], [0, 300, 2, 0]).unwrap());
    for plan in [Plan::Auto, Plan::Bfs, Plan::Stepwise, Plan::Reference] {
        let options = Options::new().plan(plan).param("rate", 100);
        assert_eq!(rules.run(&String::from("2 2\n0 300\n2 0\n"), &options).unwrap(), "3\n");
        assert_eq!(rules.run(&grid, &options).unwrap(), "3\n");
    }
    assert!(rules.kinds().eq(["sea", "ice"]));
    assert!(rules.fields().eq(["height"]) && rules.params().eq(["rate"]));
}

#[test]
fn a_run_is_read_between_steps_and_a_clone_goes_its_own_way() {
    let rules = compiled(MELT);
    let mut run = rules.start("1 3\n0 1 3\n", &Options::new()).unwrap();
    assert!(run.step().unwrap());
    let mut clone = run.clone();
    clone.finish().unwrap();
    assert_eq!(cells(run.kinds()), [0, 0, 1].map(Value::Kind));
    assert_eq!(cells(run.field("height")), [0, 0, 2].map(Value::Integer));
    assert_eq!((run.time(), run.has_ended(), run.take_output()), (1, false, String::new()));
    assert_eq!((clone.time(), clone.has_ended(), clone.take_output()), (3, true, "3\n".into()));
    assert!(!clone.step().unwrap() && clone.take_output().is_empty());
    assert_fails(run.field("depth"), Category::Usage, "it has `height`");
}

#[test]
fn fields_of_every_type_go_in_and_come_out() {
    let rules = compiled(
        "fill grid[2, 1, 2]\nfield t = false\nfield n = 0\nfield x = 0.0\nfield c = ' '\nfield d = up\n",
    );
    for (name, values) in [
        ("t", [true, false].map(Value::Truth)),
        ("n", [i64::MAX, -70_000].map(Value::Integer)),
        ("x", [0.1, f64::NEG_INFINITY].map(Value::Float)),
        ("c", ['물', '#'].map(Value::Char)),
        ("d", ["above", "down_left"].map(Value::Direction)),
    ] {
        let grid = Grid::new(&[2, 1, 2], values.repeat(2)).unwrap();
        let run = rules.start("", &Options::new().field(name, grid)).unwrap();
        let read = run.field(name).unwrap();
        assert_eq!(read.size(), [2, 1, 2]);
        assert_eq!([read.get(&[1, 0, 0]), read.get(&[0, 0, 1])], values.map(Some));
        assert_eq!([read.get(&[0, 1, 0]), read.get(&[0, 0])], [None; 2]);
    }
    let start = |name, grid| rules.start("", &Options::new().field(name, grid));
    assert_fails(start("n", Grid::new(&[2, 1, 2], [0.5; 4]).unwrap()), Category::Input, "integer");
    assert_fails(start("n", Grid::new(&[1, 1], [1]).unwrap()), Category::Input, "1 by 1");
}

#[test]
fn an_endless_grid_says_where_it_lies_and_can_start_the_next_run() {
    let rules = compiled(
        "edges grow dead\ncell dead = '.'\ncell alive = '#'\nparam way = up\nstop after 3\n\
         rule dead -> alive when alive at way\nrule alive -> dead\n",
    );
    let mut run =
        rules.start("#.#\n", &Options::new().param("way", Value::Direction("down"))).unwrap();
    run.finish().unwrap();
    let grid = run.kinds().unwrap();
    assert_eq!((grid.size(), grid.corner()), (&[1, 3][..], &[-3, 0][..]));
    let kinds_of = |grid: &Grid| rules.start(grid, &Options::new())?.kinds();
    assert_eq!(cells(kinds_of(&grid)), [1, 0, 1].map(Value::Kind));

    let blank = kinds_of(&Grid::new(&[1, 2], "..".chars()).unwrap()).unwrap();
    assert_eq!((blank.size(), blank.cells().len()), (&[0, 0][..], 0));
    assert_fails(kinds_of(&blank), Category::Input, "no cells");
    assert_fails(
        kinds_of(&Grid::new(&[1, 1], [Value::Kind(2)]).unwrap()),
        Category::Input,
        "2 kinds",
    );
}

#[test]
fn cases_come_one_by_one_and_end_at_an_error() {
    let rules = compiled("cases counted\nread n\nfill grid[1, 1]\nprint n * n\n");
    assert_eq!(rules.run("2\n3\n4\n", &Options::new()).unwrap(), "9\n16\n");
    let cases = rules.cases("3\n3\nx\n4\n", &Options::new()).unwrap();
    assert!(cases.map(|case| case.is_ok()).eq([true, false]));
    assert_fails(rules.start("1\n3\n", &Options::new()), Category::Usage, "Rules::cases");
}

#[test]
fn diagnostics_are_values_with_their_places() {
    let error =
        Rules::compile("cell 바다 = '.'\r\nprint count(바다), oops\r\nprint nope\r\n").unwrap_err();
    let [first, _] = error.diagnostics() else { panic!("{error}") };
    let at = |line, column| Position { line, column };
    assert_eq!((first.category(), first.in_rules()), (Category::Rules, Some(at(2, 18)..at(2, 22))));
    assert!(first.message().contains("oops") && first.help().is_some(), "{first}");

    let error = compiled(MELT).run("1 2\n4 x\n", &Options::new()).unwrap_err();
    let [only] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((only.code(), only.in_input()), ("bad-value", Some(at(2, 3))));

    let rules =
        compiled("cell a = '.'\ncell b = '#'\nread r\nread grid of chars\nstart [r, 0] -> b\n");
    let error = rules.start("9\n.\n", &Options::new()).unwrap_err();
    assert_eq!(error.diagnostics()[0].code(), "start-off-grid");
}

#[test]
fn wrong_calls_are_errors() {
    let usage = Category::Usage;
    for size in [&[][..], &[4], &[0, 4], &[usize::MAX, 2], &[1, 1, 1, 4]] {
        assert_fails(Grid::new(size, [1; 4]), usage, "no grid has the size");
    }
    assert_fails(Grid::new(&[2, 2], [1; 3]), usage, "there are 3");
    assert_fails(Grid::new(&[2, 2], 0..), usage, "there are more");
    assert_fails(Grid::new(&[1, 2], [Value::Integer(1), Value::Char('a')]), usage, "one type");
    for value in [f64::NAN.into(), i64::MIN.into(), Value::Direction("in"), Value::Kind(1 << 20)] {
        assert_fails(Grid::new(&[1, 1], [value]), usage, "no value");
    }
    let run = |options| compiled(MELT).run("1 1\n0\n", &options);
    assert_fails(run(Options::new().param("rat", 1)), usage, "it has `rate`");
    assert_fails(run(Options::new().param("rate", 0.5)), usage, "integer");
    assert_fails(run(Options::new().param("rate", '5')), usage, "integer");
    assert_fails(Rules::compile(&" ".repeat(17 << 20)), Category::Limit, "16 MiB");
}

#[test]
fn limits_end_a_run_and_it_stays_failed() {
    let rules = compiled(
        "fill grid[1, 1]\nfield n = 0\nrule _ -> n += 1\nstop when any(n < 0)\nevery step { print time }\n",
    );
    let mut run = rules.start("", &Options::new().max_steps(2)).unwrap();
    assert_fails(run.finish(), Category::Limit, "step-limit");
    assert_fails(run.step(), Category::Limit, "step-limit");
    assert_eq!(run.take_output(), "0\n1\n2\n");
    assert_fails(
        rules.run("", &Options::new().timeout(Duration::ZERO)),
        Category::Limit,
        "time-limit",
    );
    assert_fails(rules.run("", &Options::new().max_memory(1 << 16)), Category::Limit, "printed");
}

#[test]
fn rules_are_shared_among_threads_and_runs_move_between_them() {
    fn is_shareable(_: &(impl Send + Sync + 'static)) {}
    let rules = compiled("fill grid[8, 8]\nfield x = random()\nprint sum(x)\n");
    is_shareable(&rules);
    is_shareable(&Rules::compile("?"));
    let printed = [1, 1, 2].map(|seed| {
        let mut run = rules.start("", &Options::new().seed(seed).threads(1)).unwrap();
        let work = move || run.finish().map(|()| run.take_output());
        std::thread::scope(|scope| scope.spawn(work).join().unwrap().unwrap())
    });
    assert!(printed[0] == printed[1] && printed[1] != printed[2], "{printed:?}");
}

#[test]
fn a_given_field_may_hold_directions_that_the_file_never_names() {
    let rules = compiled(
        "fill grid[2, 2]\nfield h = 2 * row + col\nfield d = up\n\
         rule _ -> h = h at d ?? 9\nstop after 1\nprint grid of h",
    );
    let ways = Grid::new(&[2, 2], ["up", "left", "left", "left"].map(Value::Direction)).unwrap();
    for plan in [Plan::Auto, Plan::Bfs, Plan::Stepwise, Plan::Reference] {
        let options = Options::new().plan(plan).field("d", ways.clone());
        assert_eq!(rules.run("", &options).unwrap(), "9 0\n9 2\n");
    }
}

#[test]
fn missing_values_go_into_a_run_and_come_out_of_it() {
    let rules =
        compiled("fill grid[1, 3]\nfield h = 0.0\nfield twice = 2 * h\nprint mean(h), max(twice)");
    let cells = [Value::Missing, Value::Float(1.0), Value::Float(2.0)];
    let options = Options::new().field("h", Grid::new(&[1, 3], cells).unwrap());
    assert_eq!(rules.run("", &options).unwrap(), "1.5 4.0\n");
    let twice = rules.start("", &options).unwrap().field("twice").unwrap();
    assert!(twice.cells().eq([Value::Missing, Value::Float(2.0), Value::Float(4.0)]));
}

#[test]
fn a_run_goes_to_a_time_and_on_from_there() {
    let rules = compiled(MELT);
    let mut run = rules.start("1 2\n9 4\n", &Options::new()).unwrap();
    for (asked, time, height) in [(3, 3, 6), (1, 3, 6), (5, 5, 4), (u64::MAX, 9, 0)] {
        run.run_until(asked).unwrap();
        assert_eq!((run.time(), cells(run.field("height"))[0]), (time, Value::Integer(height)));
    }
    assert_eq!(run.take_output(), "9\n");
    assert!(rules.explain_plan().starts_with("plan: "));
}

#[test]
fn a_help_names_the_options_and_no_flag_of_the_command() {
    let counter = "fill grid[900, 900]\nfield h = 0\nrule _ -> h += 1\nstop when max(h) < 0\n";
    let numbers = "read grid[1, 2] of numbers as h\nprint sum(h)\n";
    for (rules, input, options, words) in [
        (counter, "", Options::new().max_steps(2), "`Options::max_steps`"),
        (counter, "", Options::new().timeout(Duration::from_nanos(1)), "`Options::timeout`"),
        (counter, "", Options::new().max_memory(1000), "`Options::max_memory`"),
        (numbers, "1,5\t2,5\n", Options::new(), "write fractions with a point"),
        (numbers, "1 \0\n", Options::new(), "decode the text"),
    ] {
        let error = compiled(rules).run(input, &options).unwrap_err();
        let help = error.diagnostics()[0].help().unwrap();
        assert!(help.contains(words) && !error.to_string().contains("`--"), "{error}");
    }
}
