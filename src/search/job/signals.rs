//! The signals that ask a run to end. Each stops the search, so that its work is saved first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts;
use signal_hook::flag::register;

pub fn stop_on_signals(stop: &Arc<AtomicBool>) -> io::Result<()> {
    register(consts::SIGINT, Arc::clone(stop))?;
    register(consts::SIGTERM, Arc::clone(stop))?;
    // A closed terminal, a reader that has gone, and the warnings that batch systems give.
    #[cfg(unix)]
    for signal in [
        consts::SIGHUP,
        consts::SIGPIPE,
        consts::SIGXCPU,
        consts::SIGUSR1,
        consts::SIGUSR2,
    ] {
        // Whoever starts a run under `nohup` wants it to outlive the terminal.
        if !is_ignored(signal) {
            register(signal, Arc::clone(stop))?;
        }
    }
    Ok(())
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library cannot read a signal's disposition")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: `sigaction` is plain data, for which zeros are valid. With no new action the call changes nothing, and
    // only writes the present one to a place that is ours.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
