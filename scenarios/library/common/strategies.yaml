# Strategies for any graph. A scenario gets one by listing its name, or with `use`.
parallel:
  summary: one apply, with every operation free to run when it can
serial:
  summary: one operation at a time (-parallelism=1), in an order that nobody chose
  everyActor: {parallelism: 1}
destroy-first:
  summary: one apply for the destroys, then one for the rest
  everyActor: {applies: [destroys, all]}
create-first:
  summary: one apply for everything but the destroys, then one for the rest
  everyActor: {applies: [creates, all]}
apply-twice:
  summary: a second apply, whatever the first reported
  everyActor: {applies: [all, all]}
retry:
  summary: up to two more applies, while the last one failed
  everyActor: {applies: [all, if-failed, if-failed]}
