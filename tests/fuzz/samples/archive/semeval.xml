<xml><Thread>
<RelQuestion RELQ_ID="Q1" RELQ_DATE="2026-03-14 09:30:00" RELQ_USERID="U1"><RelQSubject>Best tea?</RelQSubject><RelQBody>In town</RelQBody></RelQuestion>
<RelComment RELC_ID="C1" RELC_DATE="2026-03-14 10:00:00" RELC_RELEVANCE2RELQ="Good"><RelCText>The market</RelCText></RelComment>
</Thread></xml>
