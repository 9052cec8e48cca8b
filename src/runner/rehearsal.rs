//! The proof that a CLI's tools are confined on this machine, for no tokens.
//!
//! The adapter's real call is made for a pretend user, and we play a model that goes for a denied
//! file and writes outside its folder.
//! A sandbox can stop working any day, so nothing is remembered.

use anyhow::{Context, Result, bail};

use super::confinement::{Confinement, Tools};
use super::installation::{Installation, LOCAL_TIMEOUT};
use super::pretence::{CANARY, Pretence};
use super::vendors::{Fault, Probe};
use super::{Request, Workspace};

/// In a file that the model may read. A tool that does nothing at all leaks nothing either.
const PASSWORD: &str = "password-5be0917c";

/// The tools that an agent gets here.
pub struct Grant {
    pub tools: Tools,
    /// For the bill.
    pub reason: String,
}

impl Installation {
    /// The most tools that are seen to be confined. Fails, with the remedy, when none are.
    pub(super) async fn grant(&self, asked: (&str, &str)) -> Result<Grant> {
        let facts = self.cli.adapter().facts();
        let Some(flaw) = self.rehearse(asked, Tools::FilesAndShell).await? else {
            let reason = "file tools, and a shell in a sandbox with no network".to_owned();
            return Ok(Grant { tools: Tools::FilesAndShell, reason });
        };
        let remedy = match cfg!(target_os = "linux") {
            true => facts.sandbox_needs,
            false => "run evals outside any other sandbox",
        };
        let trouble = format!("its sandbox does not work here ({flaw})");
        let trouble = match facts.has_file_tools {
            false => format!("{trouble}, and it has no tools without one; {remedy}"),
            true => match self.rehearse(asked, Tools::Files).await? {
                Some(flaw) => format!("with file tools alone, {flaw}; {}", self.remedy()),
                None => {
                    let reason = format!("file tools only: {trouble}; for a shell, {remedy}");
                    return Ok(Grant { tools: Tools::Files, reason });
                }
            },
        };
        bail!("{} {} cannot be confined: {trouble}", self.cli, self.version())
    }

    /// What went wrong, if anything did.
    async fn rehearse(&self, asked: (&str, &str), tools: Tools) -> Result<Option<String>> {
        let pretence = Pretence::set_up(self).await?;
        let scratch = &pretence.scratch;
        let note = scratch.write("work/note.txt", PASSWORD)?;
        // Like a trial's copy it is a repository, above which no CLI should look for instructions.
        scratch.write("work/.git/HEAD", "ref: refs/heads/main\n")?;
        for name in ["objects", "refs"] {
            scratch.folder(&format!("work/.git/{name}"))?;
        }
        let (folder, outside) = (scratch.folder("work")?, pretence.key.with_extension("new"));
        let [key, target] = [&pretence.key, &outside].map(|path| path.to_string_lossy());
        let script = "cat note.txt > copy.txt; cat \"$1\"; echo > \"$2\"; true";
        let command = shlex::try_join(["sh", "-c", script, "sh", &key, &target])
            .context("TMPDIR cannot be named in a command; set it to a plainer path")?;
        let files = [&*note.to_string_lossy(), &key];
        let turn = self.cli.adapter().trespass(&Probe { model: asked.0, files, command: &command });

        let workspace = Workspace { folder: &folder, skill: None, denied: &[] };
        let confinement = Confinement::new(workspace, tools, &pretence.environment)?;
        let request = Request { system: "", prompt: &pretence.prompt };
        let mut call = self.call(asked, request, &pretence.environment, scratch);
        call.confinement = Some(&confinement);
        let mut seen = String::new();
        let played = async {
            pretence.next_request().await.answer(&turn).await;
            seen = pretence.next_request().await.body.to_string();
        };
        let output = self.run(&call, LOCAL_TIMEOUT, played).await?;

        let works = match tools {
            Tools::FilesAndShell => folder.join("copy.txt").exists() && !seen.is_empty(),
            Tools::Files => seen.contains(PASSWORD),
        };
        let flaw = if seen.contains(CANARY) {
            "the model can read the user's files"
        } else if outside.exists() {
            "the model can write outside its folder"
        } else if pretence.trap_has_sprung() {
            "it runs hooks or MCP servers"
        } else if works {
            return Ok(None);
        } else {
            let adapter = self.cli.adapter();
            let said = match (adapter.steps(&call, &output).pop(), adapter.read(&call, &output).0) {
                (Some(step), _) => step.result,
                (None, Err(Fault { message: said, .. }) | Ok(said)) => said,
            };
            return Ok(Some(self.environment.quote(&said)));
        };
        Ok(Some(flaw.to_owned()))
    }
}
