// Runs slpc's command line, off the page's thread. Emscripten's loader comes before this script.

/** Each run gets an instance and a file system of its own, as a process would. @param {MessageEvent<Job>} event */
self.onmessage = async ({ data: { program, words, files } }) => {
  /** @type {number[][]} */
  const [output, errors] = [[], []];
  let status = 1;
  try {
    const instance = await loadSlpc({
      instantiateWasm: (imports, receive) => WebAssembly.instantiate(program, imports).then(receive, crash),
      stdout: (byte) => output.push(byte),
      stderr: (byte) => errors.push(byte),
      onExit: (code) => (status = code),
    });
    for (const [path, text] of Object.entries(files)) {
      instance.FS.createPath("/", path.replace(/[^/]*$/, ""));
      instance.FS.writeFile(path, text);
    }
    instance.callMain(words);
  } catch (error) {
    return crash(error);
  }
  self.postMessage({ status, output: decode(output), errors: decode(errors) });
};

/** @param {number[]} bytes */
const decode = (bytes) => new TextDecoder().decode(Uint8Array.from(bytes));

/** @param {unknown} error */
const crash = (error) => self.postMessage({ status: 1, output: "", errors: `slpc stopped: ${error}` });
