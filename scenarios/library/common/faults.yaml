# What each `--fault` lays over a change.
interrupt:
  faults:
    an interrupt before the request: {match: {actor: terraform, writes: true}, kill: true, thenRerun: true}
    an interrupt after the request: {match: {actor: terraform, writes: true}, killAfter: true, thenRerun: true}
lost-reply:
  faults:
    a lost reply: {match: {actor: terraform, writes: true}, loseReply: true, thenRerun: true}
token-expiry:
  faults:
    the token's expiry: {match: {actor: terraform}, expireToken: true}
throttle:
  faults:
    throttling: {match: {actor: terraform}, reply: 429, withoutRetryAfter: true, thenRerun: true}
second-writer:
  actors:
    second writer: {as: terraform, configuration: before}
