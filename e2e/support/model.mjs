// A model on loopback that does what a test tells it. It holds each request of
// the host until the test has chosen the next tool calls.

import { createServer } from 'node:http'

/** @typedef {{ id: string, name: string, args: object }} ToolCall */

const textOf = (content) => (typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join(''))
const event = (data) => `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`

/** Hosts before 0.1.7 speak chat completions. */
const chatCompletions = {
  tools: (request) => request.tools.map((tool) => tool.function),
  system: (request) => request.messages.filter(({ role }) => role === 'system').map(({ content }) => textOf(content)).join('\n'),
  result: (request, id) => textOf(request.messages.find((message) => message.tool_call_id === id)?.content),
  /** @param {ToolCall[]} calls */
  reply(calls) {
    const toolCalls = calls.map(({ id, name, args }, index) => ({ index, id, type: 'function', function: { name, arguments: JSON.stringify(args) } }))
    const choice = calls.length > 0 ? { delta: { tool_calls: toolCalls }, finish_reason: 'tool_calls' } : { delta: { content: 'Done' }, finish_reason: 'stop' }
    return `${event({ choices: [{ index: 0, ...choice }] })}data: [DONE]\n\n`
  },
}

/** Later hosts speak Messages. */
const messages = {
  tools: (request) => request.tools.map(({ name, description, input_schema }) => ({ name, description, parameters: input_schema })),
  system: (request) => textOf(request.system),
  result: (request, id) => textOf(request.messages.flatMap(({ content }) => content).find((block) => block.tool_use_id === id)?.content),
  /** @param {ToolCall[]} calls */
  reply(calls) {
    const blocks = calls.map(({ id, name, args }) => [{ type: 'tool_use', id, name, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(args) }])
    if (calls.length === 0) blocks.push([{ type: 'text', text: '' }, { type: 'text_delta', text: 'Done' }])
    const usage = { input_tokens: 1, output_tokens: 1 }
    return [
      { type: 'message_start', message: { id: 'message', type: 'message', role: 'assistant', content: [], usage } },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: 'content_block_start', index, content_block },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ].map(event).join('')
  },
}

/** One agent of the host, as its model sees it. */
export class Agent {
  #next = Promise.withResolvers()
  #calls = 0
  #failure
  /** The session's id. */
  id
  /** The tools that the model is offered, and its system prompt. */
  tools = []
  system = ''
  /** What the host has said in the user's name: the task, runtime context, job notices. */
  notices = []

  /** @param {Promise<never>} failure rejects when the host is gone */
  constructor(failure) {
    this.#failure = failure
  }

  receive(request, wire, respond) {
    this.tools = wire.tools(request)
    this.system = wire.system(request)
    this.notices = request.messages.filter(({ role }) => role === 'user').map(({ content }) => textOf(content))
    this.#next.resolve({ request, wire, respond })
  }

  /** Resolves when the host is waiting for the model. */
  turn() {
    return Promise.race([this.#next.promise, this.#failure])
  }

  /** Makes one tool call, and returns the text that the model is sent. */
  async call(name, args = {}) {
    return (await this.callTogether([[name, args]]))[0]
  }

  /** The host's `bash` tool. */
  bash(command, extra) {
    return this.call('bash', { command, description: 'Run a command', ...extra })
  }

  /** Makes several calls in one turn. @param {[string, object][]} list */
  async callTogether(list) {
    const calls = list.map(([name, args]) => ({ id: `call_${++this.#calls}`, name, args }))
    await this.#reply(calls)
    const { request, wire } = await this.turn()
    return calls.map(({ id }) => wire.result(request, id))
  }

  /** Ends the agent's turn. A headless host then exits. */
  finish() {
    return this.#reply([])
  }

  async #reply(calls) {
    const { wire, respond } = await this.turn()
    this.#next = Promise.withResolvers()
    respond(wire.reply(calls))
  }
}

/** @param {Promise<never>} failure */
export async function startModel(failure) {
  const bySession = new Map()
  const expected = []
  const requests = []

  const server = createServer(async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray().catch(() => [])).toString()
    const wire = incoming.url.endsWith('/chat/completions') ? chatCompletions : incoming.url.endsWith('/messages') ? messages : undefined
    if (!wire || !body || incoming.url.startsWith('/search')) return void response.writeHead(404).end()
    requests.push(body)
    const request = JSON.parse(body)
    const respond = (stream) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream)
    const session = incoming.headers['x-deepseek-harness-session-id']
    const isTurn = request.tools?.length > 0 && !incoming.headers['x-deepseek-harness-compact']
    if (isTurn && !bySession.has(session) && expected.length > 0) bySession.set(session, Object.assign(expected.shift(), { id: session }))
    // Titles, compaction and agents that no test expects get a stock answer.
    if (isTurn && bySession.has(session)) bySession.get(session).receive(request, wire, respond)
    else respond(wire.reply([]))
  })
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening))

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The body of every request so far. */
    requests,
    /** The agent of the next session that calls the model. */
    expectAgent() {
      expected.push(new Agent(failure))
      return expected.at(-1)
    },
    close: () => server.close().closeAllConnections(),
  }
}
