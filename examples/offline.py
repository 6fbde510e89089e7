"""The embedded reader: open answers, a hidden name, your own labels, and redaction markers."""

from conceptagent import Agent, solve

result = solve("[entity] released an album")
print(result.concept, result.confidence, result.path)

print(solve("Mara Lindt scored twice, and Lindt was carried off.", entity="Mara Lindt").concept)

agent = Agent(labels={"drug": "a medicine", "clinician": "a doctor or nurse", "hospital": ""})
for result in agent.solve_many(["She takes 10 mg of [entity]", "He was admitted to [entity]"]):
    print(result.concept)

redacted = "<NAME_1> was sentenced on [REDACTED], and <NAME_1> must pay [REDACTED] in damages."
for one in Agent(slot=[r"<NAME_\d+>", "[REDACTED]"]).solve(redacted).slots:
    print(one.slot, one.offsets, one.concept)
