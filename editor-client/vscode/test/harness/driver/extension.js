// A second extension, through which tests use VS Code's API: it runs the functions that they send it.

const net = require("node:net");
const vscode = require("vscode");

exports.activate = () => {
  const server = net.createServer({ allowHalfOpen: true }, async (socket) => {
    let request = "";
    socket.on("error", () => socket.destroy());
    socket.setEncoding("utf8").on("data", (chunk) => (request += chunk));
    await new Promise((resolve) => socket.on("end", resolve));
    try {
      const { source, args } = JSON.parse(request);
      socket.end(JSON.stringify({ value: await new Function(`return ${source}`)()(vscode, ...args) }));
    } catch (error) {
      socket.end(JSON.stringify({ error: String(error) }));
    }
  });
  server.listen(process.env.TEST_DRIVER_SOCKET);
};
