"""llama.cpp on Uncanny, beside its own CPU back end. scripts/llama-env.sh makes the two builds."""
