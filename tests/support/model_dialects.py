"""How the stand-in model server words a reply in each provider's dialect."""

import base64
import json


def reply_body(call, says):
    if "/messages" in call.path:
        return _anthropic(call, says)
    if "/models/" in call.path:
        return _google(call, says)
    return _responses(call, says) if "/responses" in call.path else _openai(call, says)


def _openai(call, says):
    message = {"role": "assistant", "content": says.text, "reasoning_content": says.reasoning}
    if says.refusal:
        message["refusal"] = says.refusal
    if says.tools:
        message["tool_calls"] = [
            {
                "id": f"call_{len(call.messages)}_{index}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for index, (name, given) in enumerate(says.tools)
        ]
    finish = "length" if says.cut_off else "tool_calls" if says.tools else "stop"
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": says.finish or finish}],
        "usage": says.usage
        and {
            "prompt_tokens": says.usage[0],
            "completion_tokens": says.usage[1],
            "total_tokens": sum(says.usage),
            "prompt_tokens_details": {"cached_tokens": says.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": says.reasoning_tokens},
        },
    }


def _responses(call, says):
    output, turn = [], len(call.body["input"])
    if says.reasoning:
        summary = [{"type": "summary_text", "text": says.reasoning}]
        reasoning = {"type": "reasoning", "id": f"rs_{turn}", "summary": summary}
        output.append({**reasoning, "encrypted_content": says.signature})
    content = [{"type": "output_text", "text": says.text, "annotations": []}] if says.text else []
    content += [{"type": "refusal", "refusal": says.refusal}] if says.refusal else []
    if content:
        message = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "status": "completed"}
        output.append({**message, "content": content})
    for index, (name, given) in enumerate(says.tools):
        ids = {"id": f"fc_{turn}_{index}", "call_id": f"call_{turn}_{index}"}
        output.append({"type": "function_call", **ids, "name": name, "arguments": json.dumps(given)})
    return {
        "id": "reply",
        "object": "response",
        "created_at": 1,
        "model": call.model,
        "status": "incomplete" if says.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if says.cut_off else None,
        "output": output,
        "usage": {
            "input_tokens": says.usage[0],
            "output_tokens": says.usage[1],
            "total_tokens": sum(says.usage),
            "input_tokens_details": {"cached_tokens": says.cached_tokens},
            "output_tokens_details": {"reasoning_tokens": says.reasoning_tokens},
        },
    }


def _anthropic(call, says):
    thinking = {"type": "thinking", "thinking": says.reasoning, "signature": says.signature}
    content = [thinking] if says.signature else []
    content += [{"type": "text", "text": says.text}] if says.text else []
    stop = "max_tokens" if says.cut_off else "tool_use" if says.tools else "end_turn"
    for index, (name, given) in enumerate(says.tools):
        content.append(
            {"type": "tool_use", "id": f"use_{len(call.messages)}_{index}", "name": name, "input": given}
        )
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": content,
        "stop_reason": "refusal" if says.refusal else stop,
        "usage": {
            "input_tokens": says.usage[0] - says.cached_tokens,
            "cache_read_input_tokens": says.cached_tokens,
            "output_tokens": says.usage[1],
            "output_tokens_details": {"thinking_tokens": says.reasoning_tokens},
        },
    }


def anthropic_events(call, says):
    whole = _anthropic(call, says)
    events = [{"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}]
    for index, block in enumerate(whole["content"]):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}
    events += [{"type": "message_delta", **ending}, {"type": "message_stop"}]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _google(call, says):
    parts = [{"text": says.text}] if says.text else []
    parts += [{"functionCall": {"name": name, "args": given}} for name, given in says.tools]
    if says.signature:
        parts[-1]["thoughtSignature"] = base64.b64encode(says.signature.encode()).decode()
    finish = "SAFETY" if says.refusal else "MAX_TOKENS" if says.cut_off else "STOP"
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": {
            "promptTokenCount": says.usage[0],
            "cachedContentTokenCount": says.cached_tokens,
            "candidatesTokenCount": says.usage[1] - says.reasoning_tokens,
            "thoughtsTokenCount": says.reasoning_tokens,
        },
    }
