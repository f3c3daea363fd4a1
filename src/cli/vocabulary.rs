//! The library's values in people's words.

use rethread::actions::Kept;
use rethread::load::EntryKind;
use rethread::load::FileState;
use rethread::model::capsule::{Capsule, NextKind};
use rethread::model::phrase::Phrase;
use rethread::model::status::{Cause, Problem, Resumption, State, Trust};
use rethread::phrase;

pub fn state(state: State) -> Phrase {
    match state {
        State::Running => phrase!("running", "em execução"),
        State::Interrupted => phrase!("interrupted", "interrompida"),
        State::Paused => phrase!("paused", "pausada"),
        State::Idle => phrase!("idle", "ociosa"),
        State::Planned => phrase!("planned", "planejada"),
        State::Done => phrase!("done", "concluída"),
        State::Discarded => phrase!("discarded", "descartada"),
    }
}

/// The state, with its cause if it has one.
pub fn standing(capsule: &Capsule) -> Phrase {
    let cause = match capsule.cause() {
        None if capsule.is_unseen && !capsule.state().is_closed() => {
            phrase!("(process not visible)", "(processo não visível)")
        }
        None => return state(capsule.state()),
        Some(Cause::Crash) => phrase!("(crash)", "(crash)"),
        Some(Cause::Limit) => phrase!("(rate limit)", "(limite de uso)"),
        Some(Cause::Error) => phrase!("(API error)", "(erro da API)"),
        Some(Cause::Clear) => phrase!("(/clear)", "(/clear)"),
        Some(Cause::User) => phrase!("(by you)", "(por você)"),
    };
    state(capsule.state()).then(&cause)
}

/// The problem's message, led by its file unless the message already names that.
pub fn problem(Problem { path, message, .. }: &Problem) -> Phrase {
    if message.english.contains(path) {
        message.clone()
    } else {
        phrase!("{path}:", "{path}:").then(message)
    }
}

pub fn doubt(trust: Trust) -> Option<Phrase> {
    match trust {
        Trust::Valid => None,
        Trust::Stale => Some(phrase!(
            "stale: newer work supersedes what was saved",
            "desatualizada: há trabalho mais novo que o salvo"
        )),
        Trust::Partial => {
            Some(phrase!("partial: some of its state is missing", "parcial: falta parte do estado"))
        }
        Trust::Drifted => Some(phrase!(
            "drifted: the saved capsule no longer matches its hash",
            "alterada: a cápsula salva não confere com seu hash"
        )),
    }
}

pub fn resumption(resumption: Resumption) -> Option<Phrase> {
    match resumption {
        Resumption::None => None,
        Resumption::Loaded => {
            Some(phrase!("loaded; no step taken yet", "carregada; nenhum passo dado ainda"))
        }
        Resumption::Acted => Some(phrase!("acted:", "agiu:")),
    }
}

pub fn next(kind: NextKind, subject: &str) -> Phrase {
    let portuguese = match kind {
        NextKind::AskApproval => "Pedir a aprovação do usuário: ",
        NextKind::AskAgain => "Fazer de novo esta pergunta ao usuário: ",
        NextKind::Saved => "",
        NextKind::CheckInFlight => "Verificar o que esta chamada fez antes de repeti-la: ",
        NextKind::FixCheck => "Corrigir a verificação que falha: ",
        NextKind::Todo => "Seguir com o item em aberto: ",
        NextKind::Request => "Seguir com o pedido: ",
        NextKind::Confirm => "Verificar se nada ficou por fazer de: ",
    };
    let english = kind.lead();
    phrase!("{english}{subject}", "{portuguese}{subject}")
}

pub fn file_state(state: FileState) -> Option<Phrase> {
    match state {
        FileState::AsLeft | FileState::Removed => None,
        FileState::Changed => Some(phrase!("changed by someone else", "alterado por outra pessoa")),
        FileState::Deleted => Some(phrase!("deleted by someone else", "apagado por outra pessoa")),
        FileState::NotHere => Some(phrase!(
            "written on another machine, and not here",
            "escrito em outra máquina, e ausente aqui"
        )),
        FileState::Reverted => Some(phrase!("put back as it was", "devolvido ao que era")),
    }
}

pub fn kept(reason: Kept) -> Phrase {
    match reason {
        Kept::ChangedByOthers => phrase!(
            "a conflict: someone else has changed the same lines",
            "um conflito: outra pessoa alterou as mesmas linhas"
        ),
        Kept::Uncertain => phrase!("perhaps not the task's", "talvez não seja da tarefa"),
        Kept::InPart => phrase!("its doubtful changes stay", "suas mudanças duvidosas permanecem"),
        Kept::MovedHere => phrase!(
            "the task moved it here and did not make it",
            "a tarefa o moveu para cá, e não o criou"
        ),
        Kept::NoCopy => phrase!("no proven copy", "sem cópia comprovada"),
    }
}

pub fn entry(kind: EntryKind) -> Phrase {
    match kind {
        EntryKind::User => phrase!("user", "usuário"),
        EntryKind::Notice => phrase!("notice", "aviso"),
        EntryKind::AgentPrompt => phrase!("prompt", "prompt"),
        EntryKind::Attached => phrase!("attached", "anexo"),
        EntryKind::Summary => phrase!("summary", "resumo"),
        EntryKind::Answer => phrase!("answer", "resposta"),
        EntryKind::Plan => phrase!("plan", "plano"),
        EntryKind::Call => phrase!("call", "chamada"),
        EntryKind::Guarded => phrase!("guarded", "protegido"),
        EntryKind::Agent => phrase!("agent", "agente"),
        EntryKind::Compacted => phrase!("compacted", "compactado"),
        EntryKind::Crash => phrase!("crash", "crash"),
        EntryKind::Limit => phrase!("limit", "limite"),
        EntryKind::Error => phrase!("error", "erro"),
        EntryKind::Stopped => phrase!("stopped", "parado"),
        EntryKind::Resumed => phrase!("resumed", "retomada"),
        EntryKind::Nudged => phrase!("nudged", "lembrete"),
        EntryKind::Saved => phrase!("saved", "salva"),
        EntryKind::Approval => phrase!("approval", "aprovação"),
        EntryKind::Verified => phrase!("verified", "verificado"),
        EntryKind::Restarted => phrase!("restarted", "recomeçada"),
        EntryKind::Discarded => phrase!("discarded", "descartada"),
        EntryKind::Undone => phrase!("undone", "desfeito"),
        EntryKind::Done => phrase!("done", "concluída"),
    }
}
