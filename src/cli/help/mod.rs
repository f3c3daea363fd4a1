//! `--help` and usage errors in the user's language.

mod portuguese;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command, CommandFactory, Parser};
use rethread::model::phrase::Language;

use super::args::Arguments;
use super::terminal::printable;

/// Exits after printing help or a usage error.
pub fn parse(language: Language) -> Arguments {
    let error = match Arguments::try_parse() {
        Ok(arguments) => return arguments,
        Err(error) if language == Language::English => error.exit(),
        Err(error) => error,
    };
    if error.use_stderr() {
        eprintln!("erro: {}\nPara mais informações, use --help.", printable(&complaint(&error)));
        std::process::exit(error.exit_code());
    }
    in_portuguese(built()).try_get_matches().err().unwrap_or(error).exit()
}

/// The command line, with the flags and the command that clap adds by itself.
fn built() -> Command {
    let mut command = Arguments::command();
    command.build();
    command
}

fn translated(english: &impl ToString) -> String {
    let english = english.to_string();
    portuguese::of(&english).map_or(english, str::to_owned)
}

fn in_portuguese(mut command: Command) -> Command {
    if let Some(about) = command.get_about().map(translated) {
        command = command.about(about);
    }
    if let Some(about) = command.get_long_about().map(translated) {
        command = command.long_about(about);
    }
    if let Some(example) = command.get_after_help().map(ToString::to_string) {
        command = command.after_help(example.replacen("Example", "Exemplo", 1));
    }
    let usage = command.render_usage().to_string();
    let usage = usage
        .trim_start_matches("Usage: ")
        .replace("OPTIONS", "OPÇÕES")
        .replace("COMMAND", "COMANDO");
    command
        .override_usage(usage)
        .help_template("{about-with-newline}\nUso: {usage}\n\n{all-args}{after-help}")
        .subcommand_help_heading("Comandos")
        .mut_args(argument_in_portuguese)
        .mut_subcommands(in_portuguese)
}

fn argument_in_portuguese(argument: Arg) -> Arg {
    let heading = match argument.get_help_heading() {
        Some(heading) => portuguese::of(heading).unwrap_or("Opções"),
        None if argument.is_positional() => "Argumentos",
        None => "Opções",
    };
    let mut help = argument.get_help().map(translated).unwrap_or_default();
    let mut argument = argument.help_heading(heading);
    if let Some(long_help) = argument.get_long_help().map(translated) {
        argument = argument.long_help(long_help);
    }
    if !argument.get_action().takes_values() {
        return argument.help(help);
    }
    let values = argument.get_possible_values();
    if !values.is_empty() {
        let names: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        help += &format!(" [valores: {}]", names.join(", "));
    }
    if let (Some(default), false) =
        (argument.get_default_values().first(), argument.is_hide_default_value_set())
    {
        help += &format!(" [padrão: {}]", default.to_string_lossy());
    }
    argument.help(help).hide_possible_values(true).hide_default_value(true)
}

fn complaint(error: &clap::Error) -> String {
    let part = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let (argument, value) = (part(ContextKind::InvalidArg), part(ContextKind::InvalidValue));
    let complaint = match error.kind() {
        ErrorKind::InvalidSubcommand => {
            format!("comando desconhecido: '{}'", part(ContextKind::InvalidSubcommand))
        }
        ErrorKind::UnknownArgument => format!("argumento inesperado: '{argument}'"),
        ErrorKind::MissingRequiredArgument => format!("faltam argumentos obrigatórios: {argument}"),
        ErrorKind::ArgumentConflict => {
            format!("'{argument}' não pode ser usado com '{}'", part(ContextKind::PriorArg))
        }
        ErrorKind::InvalidValue if value.is_empty() => format!("falta o valor de '{argument}'"),
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => {
            format!("valor inválido para '{argument}': '{value}'")
        }
        _ => format!("uso incorreto {argument}"),
    };
    let near =
        [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::ValidValue];
    match near.into_iter().map(part).find(|near| !near.is_empty()) {
        Some(near) => format!("{complaint}\nTente: {near}"),
        None => complaint,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn texts(command: &Command, all: &mut BTreeSet<String>) {
        let shown = command.get_arguments().filter(|argument| !argument.is_hide_set());
        let helps = shown.flat_map(|argument| [argument.get_help(), argument.get_long_help()]);
        all.extend(
            helps
                .chain([command.get_about(), command.get_long_about()])
                .flatten()
                .map(ToString::to_string),
        );
        all.extend(command.get_arguments().filter_map(Arg::get_help_heading).map(str::to_owned));
        command.get_subcommands().filter(|it| !it.is_hide_set()).for_each(|it| texts(it, all));
    }

    #[test]
    fn no_help_text_lacks_its_translation() {
        let mut all = BTreeSet::new();
        texts(&built(), &mut all);
        all.retain(|english| portuguese::of(english).is_none());
        assert!(all.is_empty(), "add these to help/portuguese.rs: {all:#?}");
    }
}
