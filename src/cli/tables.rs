//! `--table`: the files that supply a rule file's `read table`s, in order.

use std::sync::Arc;

use super::args::JobArgs;
use super::console::usage;
use super::files;
use crate::diagnostic::{Result, counted};
use crate::input::{TableFile, formats};
use crate::program::{Action, Cases, Program, Type, Value};

pub(super) fn load(args: &JobArgs, program: &Program, max_bytes: u64) -> Result<Vec<TableFile>> {
    let statements = program.setup.iter().filter_map(|setup| match &setup.action {
        Action::ReadTable { record, .. } => Some((record.names(), setup.span)),
        _ => None,
    });
    let (paths, count) = (&args.grids.table, statements.clone().count());
    if paths.len() > count {
        let (given, count) = (counted(paths.len(), "table"), counted(count, "table"));
        let help = "each `--table` supplies one statement such as `read table[_] of hour, float wind`; \
                    for a table of cells, use `--field`";
        return Err(usage(
            format!("`--table` gives {given}, but the rule file reads {count}"),
            help,
        ));
    }
    let reads = program.all_setup().filter(|setup| setup.action.reads()).count();
    if !paths.is_empty() && reads == paths.len() && !matches!(program.cases, Cases::One) {
        let message = "every case would get the same table, and read nothing else";
        return Err(usage(message, "give the cases as text, or drop `cases` from the rule file"));
    }
    let mut tables = Vec::new();
    for (path, (names, span)) in paths.iter().zip(statements) {
        let reads = names.iter().map(|name| &program.reads[name.index()]);
        let item = |ty| if let Type::List(item) = ty { *item } else { ty };
        let wanted: Vec<_> = reads.map(|read| (&*read.name, item(read.ty))).collect();
        let (name, options) = (path.display().to_string(), args.grids.table_options());
        let bytes = files::read_all(files::open(path)?, path, max_bytes)?;
        let decode = |bytes| args.engine.text.lossy_text(bytes);
        let columns = formats::read_columns(&name, bytes, &wanted, options, decode);
        let columns = columns.map_err(|error| error.label(span, "read here"))?;
        let records = columns.first().map_or(0, Vec::len);
        let lists = columns.into_iter().map(|column| Value::List(Arc::new(column))).collect();
        tables.push(TableFile { name, span, records, lists });
    }
    Ok(tables)
}
