# An agent that takes no time. A lane whose prompt is "Ask" asks at Plan, again after each answer; any other lands.
[ -z "$STARTED" ] || : > "$STARTED"
case $(head -c 120; cat > /dev/null) in
*'"prompt":"Ask"'*) echo '{"verdict":"ask","summary":"Asked.","question":{"kind":"decide","title":"Which?","options":[{"label":"This"},{"label":"That"}]}}' ;;
*'"stage":"plan"'*) echo '{"verdict":"pass","summary":"Planned.","contract":{"requirements":["A new file"]}}' ;;
*'"stage":"build"'*) echo "A product, number $RELAY_LANE" > "product-$RELAY_LANE.txt"; echo '{"verdict":"pass","summary":"Built."}' ;;
*) echo '{"verdict":"pass","summary":"Sound.","scorecard":[{"requirement":1,"met":true,"evidence":"It is there."}]}' ;;
esac
