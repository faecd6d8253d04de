import { commands, env, ExtensionContext, Uri, ViewColumn, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const NAME = "aadl-equiv";

let client: LanguageClient | undefined;
/** Starts and stops run one after another. */
let turn = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  const restart = () => (turn = turn.then(stop).then(start));
  context.subscriptions.push(
    commands.registerCommand(`${NAME}.restart`, restart),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(`${NAME}.program`)) {
        await restart();
      }
    }),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return turn.then(stop);
}

async function start(): Promise<void> {
  const settings = workspace.getConfiguration(NAME);
  const command = settings.get("program", NAME);
  client = new LanguageClient(
    NAME,
    { command, args: ["lsp"] },
    {
      // Old revisions in a diff view would declare every package twice.
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "aadl" })),
      initializationOptions: { paths: settings.get("paths"), pairs: settings.get("pairs") },
      middleware: { window: { showDocument: ({ uri }) => showReport(Uri.parse(uri)) } },
    },
  );
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start "${command} lsp". Install ${NAME}, or set ${NAME}.program.`);
  }
}

/** A browser cannot reach the files of a remote workspace, so there the page opens in a tab. */
async function showReport(uri: Uri): Promise<{ success: boolean }> {
  if (env.remoteName === undefined) {
    return { success: await env.openExternal(uri) };
  }
  const panel = window.createWebviewPanel(NAME, `${NAME} report`, ViewColumn.Beside, { enableScripts: true });
  panel.webview.html = Buffer.from(await workspace.fs.readFile(uri)).toString();
  return { success: true };
}

async function stop(): Promise<void> {
  // A server that has died needs no stopping, and must not keep the next from starting.
  await client?.dispose().catch(() => undefined);
  client = undefined;
}
